"""Rendering pages that need JavaScript, in Chromium."""
