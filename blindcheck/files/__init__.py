"""The one reader and writer of users' files: items, labels and verdicts, for pages and commands. Needs no Django.

Reading CSV, TSV, xlsx, JSON, JSON Lines or Parquet, a row at a time:

    table = Table(path, name="labels.csv", expect=["item_id", "rater", "label"])
    table.require(["item_id", "label"])     # BadInput, with the closest names, if the file has no such column
    table.has("rater")                      # for optional columns
    table.columns                           # every column and nested path that the first rows offer
    for line, row in table:
        label = pick(row, "label")          # text as typed (outer spaces too), "" for an empty cell, None if absent
        table.where(line)                   # "labels.csv, line 7", to start a message with

`name` is the user's name for the file, and `expect` helps to find the header under a title. Names match in full,
ignoring case and outer spaces; a space is an underscore.
Take values with `pick`, never from the row itself.

    read_items(path, ["prompt", "a", "b"], optional=["prompt"])     # yields (item id, {column: text})
    identified(table)                                               # yields (item id, line, row)

Writing, as chunks of text for a streaming response or a file opened with encoding="utf-8", newline="":

    csv_lines(["id", "label"], rows)        # rows are mappings; safe to open in a spreadsheet
    jsonl_lines(rows)

Every fault in a file is a BadInput that names the file, the place and the cure. It can come at any row.
"""

from blindcheck.files.items import identified, read_items
from blindcheck.files.paths import offered, pick
from blindcheck.files.table import Table
from blindcheck.files.values import Row, dump, load
from blindcheck.files.writing import csv_lines, jsonl_lines

__all__ = ["Row", "Table", "csv_lines", "dump", "identified", "jsonl_lines", "load", "offered", "pick", "read_items"]
