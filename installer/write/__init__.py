"""The only code that writes: one file at a time, under its lock, wholly or not at all."""
