"""From ranked pages to hits."""
