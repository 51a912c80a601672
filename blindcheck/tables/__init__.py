"""Evidence from labels and verdicts that already exist, in files or DataFrames."""
