"""Reading an HTML page as its readers see it."""
