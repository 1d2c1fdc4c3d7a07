"""Who is the owner, and who is staff."""
