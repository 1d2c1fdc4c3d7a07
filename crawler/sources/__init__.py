"""What yields pages: web sites, folders and records."""
