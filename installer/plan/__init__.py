"""From definitions to placements: what is wanted in which file. Nothing here writes."""
