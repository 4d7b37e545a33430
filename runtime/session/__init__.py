"""What is remembered between the calls of an agent's session."""
