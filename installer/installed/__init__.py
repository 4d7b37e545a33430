"""What is installed, and whether it will work. Nothing here writes or runs anything."""
