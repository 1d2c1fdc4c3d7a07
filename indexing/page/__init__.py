"""What a page is made of, how it is stored, and what visitors may see of it."""
