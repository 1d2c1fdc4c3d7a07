"""A folder of files as a site."""
