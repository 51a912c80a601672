"""A record for people to read: as a page, a file, a notebook cell and terminal text."""
