"""The default engine: a Whoosh index on disk, written in bulk and read with NumPy."""
