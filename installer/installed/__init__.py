"""What is installed, as the files show it. Nothing here writes or runs a hook."""
