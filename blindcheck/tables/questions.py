"""Which questions the labels and verdicts answer, and which of them are to be measured."""

from collections.abc import Sequence

from blindcheck.errors import BadInput
from blindcheck.questions import MOST_QUESTIONS, Question
from blindcheck.records.words import listed
from blindcheck.tables import classes
from blindcheck.tables.options import Options, Unclear
from blindcheck.tables.sheet import Sheet


def chosen(people: Sheet, judged: Sequence[Sheet], options: Options) -> list[str]:
    """The names to measure, in the judge file's order or else the labels'. Empty if there is one unnamed question."""
    asked = list(of_judge(options))
    if not (asked or options.question or any(_names_questions(each, options) for each in (people, *judged))):
        return []
    labelled = names(people)
    refuse_unknown(people, asked)
    known = asked or labelled or list(dict.fromkeys(name for sheet in judged for name in names(sheet)))
    wanted = list(dict.fromkeys(options.question)) or known
    if not known:
        raise BadInput(f"--question names {wanted[0]!r}, but no file says which question a row is on.")
    if unknown := [name for name in wanted if name not in known]:
        raise BadInput(f"--question names {unknown[0]!r}, but the questions are {_shown(known)}.")
    if len(wanted) > MOST_QUESTIONS:
        raise BadInput(f"There are {len(wanted):,} questions, and the limit is {MOST_QUESTIONS}. Use --question.")
    if options.config and not asked and len(wanted) > 1:
        cause = f"The judge file asks one question, and the rows are on {_shown(wanted)}. Say which with --question."
        raise Unclear(cause, ("question", wanted[0]))
    for sheet in (people, *judged):
        if "question" not in sheet and len(wanted) > 1:
            raise Unclear(
                f"{sheet.name} does not say which question each row is on. Give it a column 'question', or name the "
                f"one that it answers with --question. The questions are {_shown(wanted)}."
            )
    _require_rows([people], wanted, "label")
    _require_rows(judged, wanted, "verdict")
    return [name for name in known if name in wanted]


def of_judge(options: Options) -> dict[str, Question]:
    """The judge file's questions by name, if it names them."""
    config = options.config
    return {question.name: question for question in config.asked} if config and config.questions else {}


def names(sheet: Sheet) -> list[str]:
    return list(dict.fromkeys(sheet.read("question", _name))) if "question" in sheet else []


def rows_on(sheet: Sheet, name: str) -> Sequence[int]:
    """A file that names no questions is on the one that is measured."""
    if "question" not in sheet:
        return range(sheet.size)
    return [index for index, each in enumerate(sheet.read("question", _name)) if each == name]


def refuse_unknown(sheet: Sheet, asked: Sequence[str]) -> None:
    if asked and (unknown := [name for name in names(sheet) if name not in asked]):
        raise BadInput(
            f"{sheet.where(rows_on(sheet, unknown[0])[0])} is on the question {unknown[0][:80]!r}, which the judge "
            f"file does not ask. It asks {_shown(asked)}."
        )


def require_all(verdicts: Sheet, asked: Sequence[str]) -> None:
    """For an upload, which must answer the judge's questions and no others."""
    refuse_unknown(verdicts, asked)
    if lacking := [name for name in asked if name not in names(verdicts)]:
        raise BadInput(
            f"{verdicts.name} has no verdict on the question {lacking[0]!r}. Each row names its own under 'question'."
        )


def on_question(name: str, error: BadInput, shared: Options | None) -> BadInput:
    """With `shared` options, a suggested pass joins those of the other questions."""
    if not isinstance(error, Unclear):
        return BadInput(f"On the question {name!r}: {error}")
    earlier = classes.values(shared.positive) if shared else []
    likely = [
        (option, ",".join([*earlier, value]) if option == "positive" else value) for option, value in error.likely
    ]
    return Unclear(f"On the question {name!r}: {error.cause}", *likely)


def _names_questions(sheet: Sheet, options: Options) -> bool:
    """Many files have each item's own text under `question`. It names questions only if some item has two."""
    if "question" not in sheet:
        return False
    if any(paths for role, paths in options.column.items() if role.endswith("question")):
        return True
    pairs = set(zip(sheet.columns["id"], map(str.strip, sheet.columns["question"]), strict=True))
    named = [id for id, question in pairs if question]
    return len(set(named)) < len(named)


def _require_rows(sheets: Sequence[Sheet], wanted: Sequence[str], kind: str) -> None:
    if not sheets or not all("question" in sheet for sheet in sheets):
        return
    present = {name for sheet in sheets for name in names(sheet)}
    if lacking := [name for name in wanted if name not in present]:
        raise Unclear(
            f"{sheets[0].name} has no {kind} on the question {lacking[0]!r}. Add them, or name the questions to "
            "measure with --question.",
            *(("question", name) for name in wanted if name in present),
        )


def _name(cell: str) -> str:
    if not cell.strip():
        raise ValueError("Give every row its question's name.")
    return cell.strip()


def _shown(names: Sequence[str]) -> str:
    return listed([repr(name[:80]) for name in names[:MOST_QUESTIONS]])
