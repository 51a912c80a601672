"""Rounds of labelling: their design, sample, life cycle and records."""
