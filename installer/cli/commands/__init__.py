"""The commands: a module for each, and for each mode that does another job, as `--on` does."""
