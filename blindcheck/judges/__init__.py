"""A judge's settings, its hash and its file. Needs no Django."""

from blindcheck.judges.endpoint import EndpointConfig
from blindcheck.judges.judge import TIE, Fields, JudgeConfig, changed_parts, folded, hash_of
from blindcheck.judges.parsing import (
    MAX_FILE_BYTES,
    from_canonical,
    load_judge_file,
    parse_config,
    parse_endpoint,
    read_judge_file,
    to_toml,
)

__all__ = [
    "MAX_FILE_BYTES",
    "TIE",
    "EndpointConfig",
    "Fields",
    "JudgeConfig",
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
