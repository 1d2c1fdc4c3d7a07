"""What a run changes in the store, and when the site is next due."""
