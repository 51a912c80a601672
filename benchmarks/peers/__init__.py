"""Blindcheck beside Potato, Label Studio and judgegate, in one run. docs/benchmarks.md gives the method."""
