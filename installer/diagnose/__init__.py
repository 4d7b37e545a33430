"""Why something that is installed will not work, and what else its user should know."""
