"""Visits sites and folders, and decides what each visit means for the store."""
