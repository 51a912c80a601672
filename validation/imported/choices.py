"""How a lead says that uploaded labels are to be read. The page and the API both fill in `Choices`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from blindcheck.design import Criteria
from blindcheck.judges import from_canonical
from blindcheck.judges.judge import Section
from blindcheck.records import evidence
from blindcheck.tables.options import Options, columns_by_role

_FLAG = re.compile(r"(?<![\w'-])--([a-z][a-z-]*[a-z])")


class Choices(Section):
    """Each is the option of `blindcheck validate` that has its name."""

    title: str = Field("", max_length=200)
    column: dict[str, list[str]] = Field({}, description='Paths by role, such as {"labels.id": ["trace_id"]}.')
    question: list[str] = []
    judge_name: str = Field("", max_length=200)
    positive: str = Field("", description="pass, or 4,5, or 3-5.")
    grades: str = ""
    scale: str = ""
    threshold: float | None = None
    read_as: dict[str, str] = {}
    verdicts_by: Literal["candidate", "position", ""] = ""
    group_by: list[str] = Field([], max_length=10)
    cluster: str = ""
    criteria: Criteria = Criteria()

    def options(self, config: Mapping[str, Any] | None) -> Options:
        """`config` is the judge file's canonical form. Raises BadInput if the choices contradict each other."""
        given = {name: value for name, value in vars(self).items() if value != ""}
        given["column"] = columns_by_role(self.column)
        given["group_by"] = list(dict.fromkeys(self.group_by))
        given["criteria"] = evidence.Criteria(**self.criteria.model_dump())
        return Options(config=from_canonical(config) if config else None, **given)

    def with_likely(self, likely: Sequence[tuple[str, str]]) -> "Choices":
        """With what `Unclear.likely` suggests in place of what was chosen."""
        values = self.model_dump()
        columns = columns_by_role([value for name, value in likely if name == "column"])
        kept = {role: paths for role, paths in self.column.items() if role.rpartition(".")[2] not in columns}
        values["column"] = kept | columns
        values["question"] = [value for name, value in likely if name == "question"] or self.question
        for name, value in likely:
            if name == "read_as":
                old, _, new = value.rpartition("=")
                values[name][old] = new
            elif name not in ("column", "question"):
                values[name] = [value] if isinstance(values[name], list) else value
        return Choices.model_validate(values)


def reworded(message: str, names: Mapping[str, str]) -> str:
    """The readers name the command's options. This gives each the name that a page or the API has for it."""
    message = re.sub(r"--column [\w.]+=\S*\w(?: --column [\w.]+=\S*\w)*", "--column", message)
    return _FLAG.sub(lambda flag: names.get(flag[1].replace("-", "_"), flag[0]), message)
