"""Text analysis, shared by indexing and queries."""
