"""Crawling behind a login."""
