"""What should be installed where. `resolve.py` answers that for every command."""
