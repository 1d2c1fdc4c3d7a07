"""Finding the pages that may answer a query: an index gives pools of pages, and each retriever searches them."""
