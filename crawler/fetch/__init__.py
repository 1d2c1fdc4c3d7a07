"""One request, with one module for each policy that bears on it."""
