"""Benchmarks. Run one as `python -m tests.benchmarks.NAME`; docs/performance.md has the list."""
