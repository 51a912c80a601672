"""A team's own rules: where its prompt takes an item's text, and where a reply holds the verdict."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from pydantic import field_validator

from blindcheck.judges.sections import Name, Section, Verbatim

_PLACEHOLDER = re.compile(r"\{\{([^{}]{1,220})\}\}")
_LIKE_A_NAME = re.compile(r"\w[\w .-]*")  # Other text between double braces, such as an example of JSON, stays text.


class ReplyRule(Section):
    """Settings that stand at the top of a judge file, or in a [[questions]] table for that question alone."""

    reply_path: Name | None = None
    reply_pattern: Verbatim | None = None
    reply_values: dict[Name, Name] = {}  # The team's words for our verdicts, such as C for a tie.
    threshold: float | None = None

    @property
    def rule_settings(self) -> dict[str, Any]:
        """Those that are set."""
        return self.model_dump(include=set(ReplyRule.model_fields), exclude_defaults=True)

    @field_validator("reply_pattern")
    @classmethod
    def _check_pattern(cls, pattern: str | None) -> str | None:
        if pattern and (groups := compiled(pattern).groups) != 1:
            raise ValueError(f"it must have one group in ( ), around the verdict, not {groups}. Write others as (?: ).")
        return pattern


@lru_cache(maxsize=128)
def compiled(pattern: str) -> Any:
    """RE2 finds a match in time that grows only with the text's length, so no pattern can hang a worker."""
    import re2  # Few judges need it.

    options = re2.Options()
    options.log_errors, options.max_mem = False, 2**19
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"{why}. Patterns are RE2's, which has no lookarounds or backreferences.") from None


def placeholders(template: str, columns: Collection[str]) -> list[str]:
    names = (name.strip() for name in _PLACEHOLDER.findall(template))
    return [name for name in names if name in columns or _LIKE_A_NAME.fullmatch(name)]


def filled(template: str, texts: Mapping[str, str]) -> str:
    """In one pass, so that a placeholder in an item's own text stays text."""
    return _PLACEHOLDER.sub(lambda found: texts.get(found[1].strip(), found[0]), template)
