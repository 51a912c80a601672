"""Datasets, queues and labels. Lives in the main database and never imports `judging`."""
