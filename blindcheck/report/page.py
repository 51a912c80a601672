"""The report as HTML: inside the site, as a file of its own, and in a notebook."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.template import Context, Engine

from blindcheck.assets import ASSETS
from blindcheck.records import whole, words
from blindcheck.records.formats import current
from blindcheck.records.model import has_several
from blindcheck.records.status import Status
from blindcheck.records.words import Record
from blindcheck.report import answers, overview, picture, provenance
from blindcheck.report.matrix import matrix
from blindcheck.report.parts import level, moment
from blindcheck.report.plots import plots as draw
from blindcheck.report.sections import sections
from blindcheck.report.segments import segments


def context(record: Record, status: Status, plots: Mapping[str, str], cell_url: str | None = None) -> dict[str, Any]:
    """For report/body.html, all under the one name `report`. It reads none of the record's rows.

    A cell of the confusion matrix links to `cell_url?gold=CLASS&judge=CLASS`, where `judge` is empty for no answer.
    In a record of several questions, the link also has `&question=NAME`.
    """
    holding = words.holding(record, status)
    if not status.intact:
        return {"report": {"title": record.get("title", "Record"), "altered": holding}}
    record = current(record)
    report = {
        "title": record["title"],
        "judge": record["judge"],
        "signed": moment(record["validated_at"]),
        "short_hash": record["hash"][:12],
        "marks": words.marks(record),
        "holding": holding,
        "lapsed": holding.tone == "bad",
        "judge_facts": provenance.judge_facts(record),
    }
    if has_several(record):
        return {"report": report | _several(record, status, plots, cell_url)}
    return {"report": report | _question(record, status, plots, cell_url)}


def _several(record: Record, status: Status, plots: Mapping[str, str], cell_url: str | None) -> dict[str, Any]:
    parts = whole.parts(record)
    rows = overview.rows(parts)
    return {
        "trust": overview.trust(parts, status),
        "failures": words.failures(record)[: whole.MOST_NAMED],  # The rows name the others.
        "certainty": overview.certainty(parts),
        "level": level(record),
        "has_criteria": bool(record["criteria"]),
        "columns": overview.COLUMNS.values(),
        "key": overview.KEY,
        "questions": [
            _question(parts[row.name], status, plots, cell_url, row.name) | {"row": row, "prefix": f"{row.anchor}-"}
            for row in rows
        ],
    }


def _question(
    part: Record, status: Status, plots: Mapping[str, str], cell_url: str | None, name: str | None = None
) -> dict[str, Any]:
    """All that is said of one question. `name` is given if it is one of several."""
    shown = {
        "trust": answers.trust(part, status),
        "lapsed": not status.holds,
        "lines": picture.lines(part),
        "level": level(part),
        "has_criteria": bool(part["criteria"]),
        "has_ceiling": bool(part["ceiling"]),
        "matrix": matrix(part, cell_url, name) if part["n"] else None,
        "sample_facts": provenance.sample_facts(part),
        "strata": provenance.strata(part),
    }
    if part.get("provisional"):
        return shown | {"provisional": True}  # The other sections draw conclusions, which so few labels cannot bear.
    return shown | {
        "failures": words.failures(part),
        "certainty": answers.certainty(part),
        "segments": segments(part),
        "sections": [(each, plots.get(f"{name}/{each.id}" if name else each.id)) for each in sections(part)],
    }


def standalone(record: Record, status: Status | None = None, plots: Mapping[str, str] | None = None) -> str:
    """One file that loads nothing. It outlives what is known now, so it repeats bad news and promises no good."""
    known = status or Status()
    lasting = Status(intact=known.intact, changed=known.changed or None, moved=known.moved)
    styles = [(ASSETS / "static" / "css" / name).read_text(encoding="utf-8") for name in ("base.css", "report.css")]
    drawn = draw(record) if plots is None and known.intact else plots or {}
    return _render("report/standalone.html", context(record, lasting, drawn) | {"styles": "\n".join(styles)})


def notebook(record: Record, notes: Sequence[str]) -> str:
    """The first screen alone, with no stylesheet to leak into the notebook."""
    return _render("report/notebook.html", context(record, Status(), {}) | {"notes": notes})


def _render(template: str, values: dict[str, Any]) -> str:
    return _engine().get_template(template).render(Context(values, use_l10n=False, use_tz=False))


@cache
def _engine() -> Engine:
    """Of its own, so that no Django project need be configured."""
    return Engine(dirs=[str(ASSETS / "templates")])
