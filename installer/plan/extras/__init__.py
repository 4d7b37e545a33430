"""A tool's extras, and what it takes over from an earlier installer."""
