"""Protecting a project's files from checks that rewrite them."""
