"""Findings: read from what a check printed, compared with the baseline, and written as JSON."""
