"""What the store can tell an owner. The CLI and the admin page show the same reports."""
