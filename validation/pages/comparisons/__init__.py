"""Comparing two systems."""
