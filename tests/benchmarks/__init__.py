"""Benchmarks. Run one as `python -m tests.benchmarks.NAME`; README.md has the list."""
