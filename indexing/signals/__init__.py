"""What only the whole site can say about a page: its template, its copies, and who links to it."""
