"""The process that an agent starts."""

VERSION = "0.1.0"
