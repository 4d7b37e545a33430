"""Starting a check's command or handler, and collecting its output."""
