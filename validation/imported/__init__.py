"""Records from labels that exist already: the upload, the choices of how to read it, and the worker's steps."""
