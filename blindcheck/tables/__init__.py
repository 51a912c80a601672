"""Evidence from labels and verdicts that already exist, in files or DataFrames.

    files = Files(labels="labels.csv", verdicts=["verdicts.csv"])
    preview(files, Options())               # the columns, the roles that they would get, and what is unclear
    read_evidence(files, Options(...))      # .evidence by question, .judge and .notes, for `records.build`

options    Files, Options, and Unclear: the error that knows which options would probably work
preview    what a page shows before the columns are confirmed
read       joins the parts below into Evidence
inputs     a file or a DataFrame
sheets     reads its columns under their roles, into a `sheet`
roles      which column holds what: each file's `layout`, from the options or by `guessing` from `names`
exports    the labels and verdicts inside other tools' exports
joining    whether two files' ids mean the same items
questions  which questions the rows answer, and which are measured
classes    the possible answers, and which are positive; `spelling` compares values and `strays` refuses odd ones
labels     the people's side
verdicts   the judges' side as calls, which also serves uploads; `judges` turns it into judgements
           (`judge_output` reads what `blindcheck judge` writes)
details    strata, segments, clusters and lengths
pairs      for a comparison: two `systems`' rows matched by id; `pair_answers` says what their cells mean
"""
