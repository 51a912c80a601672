"""The record and its report."""
