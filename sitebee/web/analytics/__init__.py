"""Counting what visitors search for, reporting on it, and suggesting it."""
