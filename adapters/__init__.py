"""What each agent is, and the words that all of them share."""
