"""Readers of test runners' reports, one module for each language."""
