"""The page store: the truth from which the index is derived."""
