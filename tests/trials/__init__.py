"""Experiments that a test runs small and a benchmark runs large."""
