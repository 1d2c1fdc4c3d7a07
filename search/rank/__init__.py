"""From a plan to ranked pages."""
