"""Which tool a command is about, and what each of its installations should hold."""
