"""Reading what checks answer, and combining that into one answer for the agent."""
