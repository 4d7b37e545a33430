"""The entries that make an agent start a tool's hooks."""
