"""A judge's settings, its hash and its file. Needs no Django."""

from blindcheck.judges.code import Code
from blindcheck.judges.endpoint import EndpointConfig
from blindcheck.judges.examples import Example
from blindcheck.judges.hashes import changed_parts, hash_of
from blindcheck.judges.judge import TIE, JudgeConfig
from blindcheck.judges.parsing import (
    MAX_FILE_BYTES,
    from_canonical,
    load_judge_file,
    parse_config,
    parse_endpoint,
    read_judge_file,
    to_toml,
)
from blindcheck.judges.returned import Answer, answer_in, answers_in
from blindcheck.judges.sections import Fields, folded

__all__ = [
    "MAX_FILE_BYTES",
    "TIE",
    "Answer",
    "Code",
    "EndpointConfig",
    "Example",
    "Fields",
    "JudgeConfig",
    "answer_in",
    "answers_in",
    "changed_parts",
    "folded",
    "from_canonical",
    "hash_of",
    "load_judge_file",
    "parse_config",
    "parse_endpoint",
    "read_judge_file",
    "to_toml",
]
