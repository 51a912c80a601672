"""Settings from a form, a file or a record, with a user's mistake put in words. And back to a file."""

import json
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import tomli_w
from pydantic import ValidationError

from blindcheck.errors import BadInput
from blindcheck.judges.code import Code
from blindcheck.judges.endpoint import EndpointConfig
from blindcheck.judges.examples import Example
from blindcheck.judges.judge import JudgeConfig
from blindcheck.judges.question import QuestionTable
from blindcheck.judges.sections import Fields, Section

MAX_FILE_BYTES = 1_000_000

_TABLES: dict[str, type[Section]] = {
    "[fields]": Fields,
    "[endpoint]": EndpointConfig,
    "[code]": Code,
    "[[questions]]": QuestionTable,
    "[[examples]]": Example,
}

S = TypeVar("S", bound=Section)


class JudgeFile(NamedTuple):
    config: JudgeConfig
    endpoint: EndpointConfig | None


def parse_config(settings: Mapping[str, Any], *, imported: bool = False) -> JudgeConfig:
    """An `imported` judge ran elsewhere, so it may have one order in any mode, and draws with no temperature."""
    if isinstance(settings, Mapping) and settings.get("questions") and settings.get("rubric") == "":
        settings = {name: value for name, value in settings.items() if name != "rubric"}  # As in such a judge's dump.
    return _parse(JudgeConfig, settings, "judge", imported=imported)


def parse_endpoint(settings: Mapping[str, Any]) -> EndpointConfig:
    return _parse(EndpointConfig, settings, "endpoint")


def load_judge_file(path: str | Path, *, imported: bool = False) -> JudgeFile:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        config, endpoint = read_judge_file(content, imported=imported)
        if config.code:
            config = config.model_copy(update={"code": config.code.with_digests(Path(path).absolute().parent)})
        return JudgeFile(config, endpoint)
    except OSError as error:
        raise BadInput(f"Cannot read the judge file {path}: {error.strerror}.") from error
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def read_judge_file(content: bytes, *, imported: bool = False) -> JudgeFile:
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"A judge file may be at most {MAX_FILE_BYTES:,} bytes.")
    try:
        settings = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"A judge file must be TOML, saved as UTF-8: {error}.") from error
    endpoint = settings.pop("endpoint", None)
    return JudgeFile(parse_config(settings, imported=imported), None if endpoint is None else parse_endpoint(endpoint))


def to_toml(config: JudgeConfig) -> str:
    settings = config.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    if config.reply_schema:
        settings["schema"] = json.dumps(config.reply_schema, indent=2, ensure_ascii=False)  # TOML has no null.
    # TOML turns CRLF into LF in a string of several lines, and a template must stay as it is.
    multiline = "\\r" not in json.dumps(settings)
    return tomli_w.dumps(settings | {"orders": config.orders, "draws": config.draws}, multiline_strings=multiline)


def from_canonical(canonical: Mapping[str, Any]) -> JudgeConfig:
    """The judge that a record or a stored row describes."""
    settings = {name: value for name, value in canonical.items() if name in JudgeConfig.model_fields}
    plain = parse_config(settings, imported=True)
    if canonical.get("instructions", plain.instructions) != plain.instructions:
        settings["prompt"] = canonical["instructions"]
    if schema := canonical.get("schema"):
        order = canonical["reply_order"]
        if schema != plain.effective_schema or order != list(plain.effective_schema["properties"]):
            settings["schema"] = schema | {"properties": {name: schema["properties"][name] for name in order}}
    return parse_config(settings, imported=True)


def _parse(section: type[S], settings: Mapping[str, Any], what: str, **context: bool) -> S:
    try:
        return section.model_validate(settings, context=context)
    except ValidationError as error:
        problems = " ".join(_explain(problem) for problem in error.errors()[:5])
        raise BadInput(f"This {what} cannot be used: {problems}") from None  # The cause would quote a misplaced key.


def _explain(problem: Mapping[str, Any]) -> str:
    where = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if len(problem["loc"]) > 1 and problem["loc"][0] in ("questions", "examples"):
        tables, place, *inside = problem["loc"]
        return f"In {tables.removesuffix('s')} {place + 1}, {_explain({**problem, 'loc': inside})}"
    if problem["type"] == "missing":
        return f"`{where}` is missing."
    if problem["type"] == "extra_forbidden":
        name = str(problem["loc"][-1])
        top_level = [field.alias or key for key, field in JudgeConfig.model_fields.items()]
        if name in top_level:
            return f"`{name}` belongs at the top of the file, above the first [table]."
        homes = {setting: table for table, section in _TABLES.items() for setting in section.model_fields}
        if name in homes:
            return f"`{name}` belongs under {homes[name]}."
        close = get_close_matches(name, [*top_level, *homes], n=1)
        return f"`{where}` is not a setting." + (f" Did you mean `{close[0]}`?" if close else "")
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"`{where}`: {message[0].lower()}{message[1:]}." if where else f"{message}."
