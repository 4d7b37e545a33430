"""The only code that writes config."""
