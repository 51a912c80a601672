"""What a dataset's columns probably are, going by their names and first rows. The lead confirms every guess."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from blindcheck.files import Row, pick
from blindcheck.files.paths import is_chat
from blindcheck.files.values import structure, words

SAMPLE_ROWS = 50

# Each in order of preference.
QUESTIONS = ("instruction", "prompt", "question", "query", "request", "task", "problem", "input", "inputs", "user")
BACKGROUND = ("system", "source text", "article", "dimension", "criterion", "aspect")
# What an assistant was given to answer from. These end a name, in the singular or the plural: `retrieved_docs`.
MATERIAL = ("context", "passage", "document", "doc", "chunk", "snippet", "history")
ANSWERS = ("response", "completion", "output", "reply", "generation", "prediction", "answer", "summary", "translation")
TEXTS = ("text", "conversation", "transcript", "dialogue", "chat", "messages", "content", "message", "body", "review")
REFERENCES = ("reference", "expected", "ideal", "gold", "golden", "truth", "target", "correct")
# Where other tools' exports keep what their users mean by these.
EXPORTS = {
    "prompt": "prompt.raw",
    "response": "response.output",
    "output": "output.completion",
    "response.body.choices.0.message.content": "response.body.choices.0.message.content",
}
WRAPPERS = ("data", "inputs", "outputs", "vars", "body")

_VERDICT_NAME = re.compile(
    r"\b(verdicts?|judge\w*|labels?|winner|preferred|preference|grades?|graded|grading|pass|passed"
    r"|success|annotations?|evaluation|critique|decision|is \w+|metrics (meta)?data|assertions?)\b"
    r"|^correct(ness)?$|^predictions$|^(reasons?|explanation|rationale|justification|feedback|comments?|drafts)$"
)
_SCORE_NAME = re.compile(r"\b(scores?|ratings?|rank|confidence|probability|reward|accuracy)\b")
_MODEL_COLUMN = re.compile(r"\b(models?|provider|generator|engine|llm)( ([ab12]|name|id|version))*$")
_MODEL = re.compile(
    r"(?<![a-z])(gpt|chatgpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|vicuna|davinci|sonnet"
    r"|pythia|bloom-|opt-\d|phi-?\d|o[134]-(mini|pro|preview))(?![a-z]{2})",
    re.IGNORECASE,
)
_VERDICTS = frozenset(
    {"pass", "fail", "passed", "failed", "correct", "incorrect", "good", "bad", "true", "false", "yes", "no"}
    | {"a", "b", "tie", "model_a", "model_b", "win", "loss", "c", "i", "safe", "unsafe", "helpful", "unhelpful"}
)
_NUMBER = re.compile(r"\[?\s*-?\d{1,3}([.,]\d+)?(%|/\d+)?\s*\]?")
_VERDICT_KEY = re.compile(
    r'"(?:[\w.]+[._])?(verdict|scores?|winner|grade|label|passed|pass|rating)(?:\.value)?":\s*(?!null|"")[^\s]'
)
_MODEL_KEY = re.compile(r'"(model|model_version)":\s*(?!null)[^\s]')
_SERIES = re.compile(r"(.*?) ?\b([a-h]|\d|left|right)\b ?(.*)")
_BOOKKEEPING = re.compile(
    r"\b(id|idx|uuid|url|at|time|timestamp|date|tokens?|length|type|version|cost|metadata|tags|attributes)$"
)


@dataclass(frozen=True)
class Guess:
    mode: str
    context: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    reference: str = ""


def guess(columns: Sequence[str], rows: Sequence[Row]) -> Guess:
    """The likeliest mode and fields. There are no candidates if no column holds text worth judging."""
    texts = _usable(columns, rows[:SAMPLE_ROWS])
    names = {column: _words(_role_name(column)) for column in texts}
    reference = next((column for column, name in names.items() if _is_reference(column, name)), "")
    names.pop(reference, None)
    context = [column for column, name in names.items() if _is_context(name)]
    rest = {column: name for column, name in names.items() if column not in context}

    if several := _rivals(rest, texts):
        return Guess("pairwise" if len(several) == 2 else "select", context, several, reference)
    if answers := _named(rest, ANSWERS):
        # Beside a model's response, a plain "answer" is the one that was expected.
        if any(name != "answer" and "answer" in name.split() for name in rest.values()):
            answers.sort(key=lambda column: rest[column] == "answer")
        reference = reference or next((column for column in answers[1:] if rest[column] == "answer"), "")
        if not any(_is_question(names[column]) and "system" not in names[column] for column in context):
            # With no question of its own, the answer is to a conversation or a text.
            context = [column for column in _named(rest, TEXTS) if column not in answers][:1] + context
        return _graded(context, answers[:1], reference)
    for column in rest:
        if f"{column}[:-1]" in columns and all(map(_has_one_reply, texts[column])):
            return _graded([*context, f"{column}[:-1]"], [f"{column}[-1].content"], reference)
    prose = [column for column in rest if any(" " in text or not text.isascii() for text in texts[column])]
    longest = sorted(prose, key=lambda column: -sum(map(len, texts[column])))
    if lone := _named(rest, TEXTS) or longest:
        return _graded(context, lone[:1], reference)
    if reference.startswith("outputs."):  # A LangSmith dataset holds references, and nothing to judge yet.
        return _graded(context, [], reference)
    return _graded(context, [reference]) if reference else _graded(context[:-1], context[-1:])


def _graded(context: list[str], candidates: list[str], reference: str = "") -> Guess:
    return Guess("grade" if reference else "classify", context, candidates, reference)


def verdicts(columns: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """The columns that look like verdicts, labels, scores or a judge's reasons, or that hold such a field."""
    return [column for column in columns if _verdict_warning(column, rows)]


def warning(column: str, rows: Sequence[Row]) -> str | None:
    """Why showing this column might tell annotators what to answer, if it might."""
    return _verdict_warning(column, rows) or _model_warning(column, rows)


def _verdict_warning(column: str, rows: Sequence[Row]) -> str | None:
    name = _words(column)
    values = _values(column, rows[:SAMPLE_ROWS])
    distinct = {value.casefold() for value in values}
    answer = _is_under_test(column)
    figures = len(values) > 2 and all(map(_NUMBER.fullmatch, values)) and not _BOOKKEEPING.search(name)
    if _SCORE_NAME.search(name) or (figures and not answer):
        return f"“{column}” looks like a score. Annotators who see it are no longer blind."
    names_a_column = bool(values) and all(value in rows[0] for value in values)  # As a column of winners does.
    if _VERDICT_NAME.search(name) or names_a_column or (not answer and values and distinct <= _VERDICTS):
        return f"“{column}” looks like a verdict or a label. Annotators who see it are no longer blind."
    if not answer and (key := _field(_VERDICT_KEY, values)):
        return f"“{column}” holds a field named “{key}”, which may sway annotators. Choose a part of it instead."
    return None


def _model_warning(column: str, rows: Sequence[Row]) -> str | None:
    name, values = _words(column), _values(column, rows[:SAMPLE_ROWS])
    short = [value for value in values if len(value) < 80 and value.count(" ") < 4]
    named = len(short) if _MODEL_COLUMN.search(name) else sum(bool(_MODEL.search(value)) for value in short)
    if 2 * named > len(values):
        return f"“{column}” looks like a model's name. Knowing who wrote an answer sways the people who label it."
    if not _is_under_test(column) and (key := _field(_MODEL_KEY, values)):
        return f"“{column}” holds a field named “{key}”, which may sway annotators. Choose a part of it instead."
    return None


def _field(pattern: re.Pattern[str], values: Sequence[str]) -> str | None:
    return next((key[1] for value in values if value[0] in "[{" and (key := pattern.search(value))), None)


def _is_under_test(column: str) -> bool:
    """Whether it is a question, an answer or a reference, which may be a number or a yes without being a verdict."""
    name = _words(column)
    return _answers(_words(_role_name(column))) or _is_reference(column, name) or name in QUESTIONS


def _usable(columns: Sequence[str], rows: Sequence[Row]) -> dict[str, list[str]]:
    """The columns worth showing, with their first values. An export's wrappers give way to what they hold."""
    top = {key for row in rows for key in row}
    exported = [path for path in EXPORTS.values() if path in columns]
    usable = {}
    for column in columns:
        parent = column.rpartition(".")[0]
        if column not in exported:
            if (column not in top and parent not in WRAPPERS) or (parent == "vars" and "prompt.raw" in exported):
                continue
            opened = any(path.startswith(f"{column}.") for path in (columns if column in WRAPPERS else exported))
            if opened or _BOOKKEEPING.search(_words(column)):
                continue
        values = _values(column, rows)
        if values and (column in exported or not warning(column, rows)):
            usable[column] = values
    return usable


def _values(column: str, rows: Sequence[Row]) -> list[str]:
    return [text for row in rows if (text := (pick(row, column) or "").strip()) not in ("", "[]", "{}")]


def _role_name(column: str) -> str:
    if column in EXPORTS.values():
        return column.partition(".")[0]
    return "input" if column.startswith("inputs.") else column.rpartition(".")[2]


def _words(name: str) -> str:
    return " ".join(words(name))


def _answers(name: str) -> bool:
    return any(word in ANSWERS for word in name.split())


def _is_reference(column: str, name: str) -> bool:
    parts = name.split()
    named = any(word.removesuffix("s") in REFERENCES for word in parts) and "language" not in parts
    return column.startswith("outputs.") or (named and name != "correct")


def _is_context(name: str) -> bool:
    is_material = not _answers(name) and name.rpartition(" ")[2].removesuffix("s") in MATERIAL
    return name in BACKGROUND or is_material or _is_question(name)


def _is_question(name: str) -> bool:
    return not _answers(name) and any(word in QUESTIONS for word in name.split()[-2:])


def _named(names: dict[str, str], wanted: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(column for word in wanted for column, name in names.items() if word in name.split()))


def _rivals(names: dict[str, str], texts: dict[str, list[str]]) -> list[str]:
    """Columns that answer the same question: a and b, response_1 to response_4, or one for each model."""
    groups = defaultdict(list)
    for column, name in names.items():
        if name in ("chosen", "rejected"):
            groups["preference"].append(column)
        elif _MODEL.search(column):
            groups["models"].append(column)
        elif series := _SERIES.fullmatch(name):
            groups[f"{series[1]}*{series[3]}"].append(column)
        elif len(parts := name.split()) > 1 and parts[-1] in ANSWERS:
            groups[parts[-1]].append(column)
        elif len(parts) > 1 and parts[0] in ANSWERS:
            groups[parts[0]].append(column)
    rivals = [group for group in groups.values() if len(group) > 1]
    return max(rivals, key=lambda group: sum(len(text) for column in group for text in texts[column]), default=[])


def _has_one_reply(text: str) -> bool:
    """Whether a chat is one exchange. A longer conversation is more likely to be judged whole."""
    turns = structure(text)
    return isinstance(turns, list) and is_chat(turns) and sum(turn["role"] == "user" for turn in turns) == 1
