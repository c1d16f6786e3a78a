"""Runs the manual's examples, for tests/e2e/test_manual.py."""
