"""A tool's rules for the model: their text, and the file that each agent reads."""
