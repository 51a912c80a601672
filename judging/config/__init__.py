"""A judge's settings, its hash and its file. Needs no Django."""

from judging.config.endpoint import EndpointConfig
from judging.config.judge import TIE, Fields, JudgeConfig, changed_parts, folded, hash_of
from judging.config.parsing import (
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
