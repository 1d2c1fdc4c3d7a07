"""The crawl of a web site: what to visit next, and what each answer means."""
