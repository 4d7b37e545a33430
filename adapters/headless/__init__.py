"""Running an agent without its interface."""
