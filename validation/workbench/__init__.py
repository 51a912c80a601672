"""Improving a judge on a project's open labels. Nothing here makes or changes a record.

labels       the open labels, which all else reads through `open_labels`
matching     which of them answer a judge's question
answers      asking a judge about open items, and what is kept of its answers
measures     one version on all the open items
scores       its figures, and what it fixed and broke against another version
cases        items with their labels, notes and verdicts, as a person is shown them
editing      a first judge, new wording and pinned examples
suggestions  wording by a model, whose prompt is in `writer`
"""
