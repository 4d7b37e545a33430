"""Splicing one syntax, with each edit proved by a parse. Nothing here knows of seals."""
