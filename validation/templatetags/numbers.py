"""How the pages of leads and reviewers write numbers, and the notice that no worker is running."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any
from urllib.parse import urlsplit

from django import template

from accounts.models import Heartbeat
from blindcheck import design
from blindcheck.judges.rules import ReplyRule
from blindcheck.questions import Question
from blindcheck.records import words
from blindcheck.stats.criteria import Criteria
from judging.caps import dollars
from judging.models import Endpoint, Judge

register = template.Library()


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return "–" if share is None else words.percent(share, decimals)


@register.filter
def number(value: float | None, sign: str = "") -> str:
    return "–" if value is None else words.number(value, sign=sign)


@register.filter
def money(usd: float | None) -> str:
    return "unknown" if usd is None else dollars(usd)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


@register.filter
def hours(value: float) -> str:
    return duration(3600 * value)


@register.filter
def chance(share: float | None) -> str:
    """A simulated chance, to no more digits than it has."""
    return "–" if share is None else "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def _criteria(chosen: design.Criteria) -> str:
    bounds = Criteria(**chosen.model_dump()).bounds()
    told = {
        name: f"{words.NAMES[name]} {words.bound({'name': name, 'side': side, 'bound': bound})}"
        for name, side, bound in bounds
    }
    if "ceiling" in told:
        told["ceiling"] = f"kappa beside people's within {chosen.ceiling_margin:g}"
    if chosen.no_failing_segment:
        told["segments"] = "no segment clearly fails"
    return "; ".join(told.values())


@register.filter
def criteria_lines(planned: design.Design) -> list[str]:
    """One line if all questions have the same criteria, and otherwise one for each set of them."""
    names: dict[str, list[str]] = {}
    for question in planned.questions:
        told = _criteria(planned.criteria_for(question.name) or design.Criteria())
        names.setdefault(told or "none, so its record cannot pass the gate", []).append(f"“{question.name}”")
    if len(names) == 1:
        return list(names)
    return [f"For {words.listed(each)}: {told}" for told, each in names.items()]


@register.filter
def criterion(name: str | None) -> str:
    return words.NAMES[name] if name else "–"


@register.filter
def criterion_list(names: Sequence[str]) -> str:
    return words.listed([words.NAMES[name] for name in names])


@register.filter
def kappa_bound(chosen: design.Design, question_name: str) -> float | None:
    return (chosen.criteria_for(question_name) or design.Criteria()).min_kappa


@register.filter
def answers(question: Question) -> str:
    scale, group = " (a scale)" * question.ordinal, f"Ticked under “{question.group}”. " * bool(question.group)
    passing = "" if list(question.positive) == ["pass"] else f". A pass is {' or '.join(question.positive)}"
    return f"{group}Answers: {', '.join(question.answers)}{scale}{passing}"


@register.filter
def rules(rule: ReplyRule) -> list[tuple[str, Any]]:
    return [(name.replace("_", " "), value) for name, value in rule.rule_settings.items()]


@register.filter
def kind(judge: Judge) -> str:
    """Where its verdicts come from."""
    if judge.imported:
        return "with uploaded verdicts"
    if judge.config.get("code"):
        return "from your own code"
    return f"with your own prompt, on {judge.endpoint}" if judge.config.get("template") else f"on {judge.endpoint}"


@register.filter
def address(endpoint: Endpoint | None) -> str:
    """The host that the items are sent to. The rest of an address may hold a secret."""
    host = urlsplit(endpoint.base_url).netloc.rpartition("@")[2] if endpoint else ""
    return f"({host})" if endpoint and host not in ("", endpoint.name) else ""


@register.filter
def own_wording(judge: Judge, chosen: design.Design) -> list[str]:
    """The questions that it gets in other words than the people."""
    theirs = {question.rubric for question in chosen.questions}
    return [question.rubric for question in judge.settings.asked if question.rubric not in theirs]


@register.filter
def lettered(shown: Sequence[str]) -> str:
    """Which candidate each letter stood for."""
    return ", ".join(f"{letter} was {name}" for letter, name in zip(ascii_uppercase, shown, strict=False))


@register.filter
def of(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key) if mapping else None


@register.simple_tag
def worker_is_running() -> bool:
    return Heartbeat.is_alive()


@register.filter
def caps(chosen: design.Caps) -> str:
    counts = [
        f"{cap:,} {unit}" for unit, cap in (("calls", chosen.calls), ("tokens", chosen.tokens)) if cap is not None
    ]
    parts = counts + ([] if chosen.usd is None else [dollars(chosen.usd)])
    return f"{words.listed(parts)} for each judge" if parts else ""
