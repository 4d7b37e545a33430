"""The sealed entries in one kind of file: finding, adding, updating and removing them."""
