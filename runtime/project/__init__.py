"""The project that a call is about: its root, its git repository, its paths and shell commands."""
