"""Judges, their calls and their judgements. Lives in the judge database and never imports `labelling`."""
