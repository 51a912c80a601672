"""Sampling, the life cycle, records and reports: the one place where labels meet verdicts."""
