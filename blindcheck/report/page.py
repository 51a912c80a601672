"""The report as HTML: inside the site, as a file of its own, and in a notebook."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.template import Context, Engine

from blindcheck.assets import ASSETS
from blindcheck.records import words
from blindcheck.records.formats import current
from blindcheck.records.status import Status
from blindcheck.records.words import Record
from blindcheck.report import answers, picture, provenance
from blindcheck.report.matrix import matrix
from blindcheck.report.parts import level, moment
from blindcheck.report.plots import plots as draw
from blindcheck.report.sections import sections
from blindcheck.report.segments import segments


def context(record: Record, status: Status, plots: Mapping[str, str], cell_url: str | None = None) -> dict[str, Any]:
    """For report/body.html, all under the one name `report`. It reads none of the record's rows.

    A cell of the confusion matrix links to `cell_url?gold=CLASS&judge=CLASS`, where `judge` is empty for no answer.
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
        "trust": answers.trust(record, status),
        "failures": words.failures(record),
        "certainty": answers.certainty(record),
        "holding": holding,
        "lapsed": holding.tone == "bad",
        "lines": picture.lines(record),
        "level": level(record),
        "has_criteria": bool(record["criteria"]),
        "has_ceiling": bool(record["ceiling"]),
        "matrix": matrix(record, cell_url),
        "segments": segments(record),
        "sections": [(section, plots.get(section.id)) for section in sections(record)],
        "sample_facts": provenance.sample_facts(record),
        "strata": provenance.strata(record),
        "judge_facts": provenance.judge_facts(record),
    }
    return {"report": report}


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
