"""The query module: from the text of a query to ranked hits."""
