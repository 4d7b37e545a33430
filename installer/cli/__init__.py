"""The `hook` command."""
