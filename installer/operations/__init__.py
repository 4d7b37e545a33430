"""What each command does, from its definitions to its report, with no parsing or printing."""
