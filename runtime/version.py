"""The release number, where the hook process can read it without the package metadata."""

VERSION = "0.1.0"
