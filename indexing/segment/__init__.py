"""Pages as postings, and postings as searches read them, whichever engine holds them."""
