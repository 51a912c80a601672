"""The record. No database: the server, the command line and Python all use this one builder.

A record is a plain dict, ready for JSON. All but `verify` and `csv_rows` work without its large "rows" entry.

evidence     what goes in: Evidence, with its items, labels, judges, criteria, sample and history
judgements   summarise(combined): the Judgement to put in, from one that `blindcheck.combine` made
build        build(evidence, judge_name) -> record; Refused if a class has too few labels
             build_several(evidence_by_question, judge_name); check(evidence, judge_name) -> the result alone
             provisional(evidence) and among_people(evidence), for figures that are no record
unnamed      evidence from which no item can be recognised; build.arranged(evidence) says which item each row is
model        what comes out, as types
formats      current(record): any format in today's shape; each format's checker
rows         the stored rows as arrays, from which `figures`, `raters` and `segments` compute
signing      the hash and the signature
verify       verify(record, config=None, signer=None) -> .intact, .problems, .changed, .holds, .signer; load(path)
status       Status: whether a record still holds; with_status
words        the marks on a record, and the words that the gate and the report share
gate         may a pipeline rely on this judge?
export       as_json(record) and csv_rows(record), for downloads
"""
