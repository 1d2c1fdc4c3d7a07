"""From the text of a query to the plan of a search."""
