"""The record and its report. No database: the server, the command line and Python all use this one builder.

A record is a plain dict, ready for JSON. All but `verify` and `csv_rows` work without its large "rows" entry.

evidence     what goes in: Evidence, Item, Label, Judge, Judgement, Cost, Criteria, Sample, History, Unsealing, Method
judgements   summarise(combined): the Judgement to put in, from one that `blindcheck.combine` made
build        build(evidence, judge_name) -> record; Refused if a class has too few labels
verify       verify(record, config=None, signer=None) -> .intact, .problems, .changed, .holds, .signer
             changed_parts(record, config) alone, which is instant; load(path)
words        Standing(intact=, changed=, stale=): what is known from outside the record
             trust(record), holding(record, standing) -> .tone, .headline, .detail; marks(record)
gate         gate(record, standing) -> Decision: .exit_code, .reason, .to_dict(); NO_RECORD; markdown(decision)
export       as_json(record) and csv_rows(record), for downloads
report.plots plots(record) -> {name: SVG}. Slow, so make them once and store them
report.page  context(record, standing, plots, cell_url=None) for templates/report/body.html, with css/report.css
             standalone(record, standing=None, plots=None) -> one self-contained HTML file
tables       evidence from users' files; tables.verdicts.read_verdicts(path, classes) also serves uploads
result       what `blindcheck.validate` returns
"""
