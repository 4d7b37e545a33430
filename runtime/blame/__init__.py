"""Telling what the agent caused from what was there before, in findings and in rewrites."""
