"""A comparison of two systems, as the command, Python, the page and the API all show it.

result    Comparison, with its dict and its exit code; one Compared for each question
summary   summarise(judge, people, ...): a Compared from the pairs' differences
words     its plain answer, notes and table rows
text      those, laid out for a terminal or as Markdown
function  `blindcheck.compare`, which reads tables with `blindcheck.tables.pairs`
"""
