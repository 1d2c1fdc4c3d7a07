"""What a URL alone says: which page it is, and which site and version it belongs to."""
