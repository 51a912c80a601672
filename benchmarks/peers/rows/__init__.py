"""One module per kind of measurement. Each checks that the work was done, and returns its figures by name."""
