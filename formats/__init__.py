"""Text in, text out: edits that leave every other byte alone. No I/O, and no agents."""
