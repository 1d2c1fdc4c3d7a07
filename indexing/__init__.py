"""URL identity, extraction, text analysis, the page store and the index engines."""
