"""What is done with a record: scoring new items, and re-checking its judge."""
