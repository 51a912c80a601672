"""Markdown for a pull request, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence


def text(words: str) -> str:
    """One line in which nothing is markup, a link or a mention."""
    escaped = re.sub(r"([\\`*_\[\]<>|&#~$!])", r"\\\1", " ".join(words.split()))
    return re.sub(r"@|://|\bwww\.", lambda found: f"{found[0][0]}\N{ZERO WIDTH SPACE}{found[0][1:]}", escaped)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(text, header), ["---"] * len(header), *(map(text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {text(sentence)}" for sentence in sentences)
