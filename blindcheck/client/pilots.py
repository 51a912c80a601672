"""A pilot, from its start to the validation that follows it."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

from blindcheck.client import waiting
from blindcheck.client.datasets import Dataset
from blindcheck.client.judges import Judge
from blindcheck.client.practice import OffersPractice
from blindcheck.client.resources import id_of
from blindcheck.client.validations import Member, Validation, chosen

if TYPE_CHECKING:
    from pandas import DataFrame

    from blindcheck.design import Choices

LABEL_COLUMNS = ["item_id", "question", "rater", "label", "note", "split", "gold", "reason", "settled_by"]


class Pilot(OffersPractice):
    """`questions` and `guidelines` are those of its latest `version`. Labels and notes open when it ends."""

    collection = "pilots"
    name: str
    state: Literal["running", "finished"]
    dataset_id: int
    follows_id: int | None
    size: int
    annotators: list[dict[str, Any]]
    asked_version: int
    version: int
    questions: list[dict[str, Any]]
    guidelines: str
    problem: str
    created_at: str

    def wait(self, timeout: float | None = None) -> Self:
        """Waits until everyone has finished, or a lead has ended it."""

        def look() -> waiting.Pending | None:
            if self.refresh().state == "finished":
                return None
            names = [each["name"] for each in self.annotators if each["done"] < self.size]
            text = f"It is waiting for {', '.join(names)}." if names else "It is ending."
            done, total = sum(each["done"] for each in self.annotators), self.size * len(self.annotators)
            return waiting.Pending(f"{text} {self.problem}", done, total, "labels", stuck=bool(self.problem))

        waiting.until_done(look, timeout)
        return self

    def set_annotators(self, annotators: Iterable[Member | int]) -> Self:
        """The whole roster. Labels that were given already are kept."""
        return self._change("PUT", "/annotators", {"annotator_ids": [id_of(each, Member) for each in annotators]})

    def end(self) -> Self:
        """Ends it with the labels that it has, and opens it."""
        return self._change("POST", "/end")

    def agreement(self) -> dict[str, dict[str, Any]]:
        """By question: `alpha` with its interval, a `reading` in words, each of the `pairs`, and any `change`."""
        return {each["question"]: each for each in self._connection.get(f"{self._path}/agreement")["questions"]}

    def labels(self) -> "DataFrame":
        """A row for each person's label on each question, with the item's gold if it has one."""
        return _frame(self._labels("all", ""), LABEL_COLUMNS)

    def splits(self, question: str = "", *, unsettled: bool = False) -> "DataFrame":
        """As `labels`, but only where people differ. The worst item comes first."""
        rows = self._labels("unsettled" if unsettled else "splits", question)
        return _frame([row for row in rows if row["split"] and not (unsettled and row["settled_by"])], LABEL_COLUMNS)

    def settle(self, item_id: str | int, value: str | int, reason: str, *, question: str = "") -> Self:
        """Settles one gold label. The people's own labels stay as they are."""
        body = {"item_id": str(item_id), "question": question, "value": str(value), "reason": reason}
        self._connection.write("POST", f"{self._path}/golds", body)
        return self

    def notes(self, words: str = "", *, tag: str = "") -> "DataFrame":
        """All of them, or those that hold every one of the words and have the tag."""
        found = self._connection.pages(f"{self._path}/notes", words=words, tag=tag)
        return _frame(list(found), ["item_id", "author_id", "author", "text", "tags"])

    def tag(self, item_id: str | int, author: Member | int, tags: str | Iterable[str]) -> Self:
        """Replaces the tags of one person's note on one item."""
        listed = [tags] if isinstance(tags, str) else list(tags)
        body = {"item_id": str(item_id), "author_id": id_of(author, Member), "tags": listed}
        self._connection.write("PUT", f"{self._path}/tags", body)
        return self

    def tags(self) -> "DataFrame":
        """On how many notes and items each tag is, the commonest first."""
        return _frame(self._connection.get(f"{self._path}/tags")["tags"], ["tag", "notes", "items"])

    def ask_about(self, tag: str, rubric: str = "") -> Self:
        """Saves a new version with one more question, which is named after the tag."""
        return self._change("POST", "/questions", {"tag": tag, "rubric": rubric})

    def revise(self, questions: Sequence[Mapping[str, Any]] | None = None, *, guidelines: str | None = None) -> Self:
        """Saves a new version, for the rounds that follow. What is left out stays as it is."""
        return self._change("POST", "/versions", {"questions": questions, "guidelines": guidelines})

    def again(self, dataset: Dataset | int | None = None, **choices: Any) -> "Pilot":
        """Starts another pilot on new items, with the latest version. It takes `size`, `annotator_ids` and `name`."""
        body = choices | {"dataset_id": None if dataset is None else id_of(dataset, Dataset)}
        return Pilot(self._connection, self._parent, self._connection.write("POST", f"{self._path}/again", body))

    def validate(
        self,
        judge: Judge | int | None = None,
        design: "Choices | Mapping[str, Any] | None" = None,
        *,
        dataset: Dataset | int | None = None,
        draft: bool = False,
        **choices: Any,
    ) -> Validation:
        """Registers a validation of the latest questions, on other items and other clusters.

        With no `judge` it stays a draft, to which you add one in its pages. The rest is as in `Project.validate`.
        """
        body = chosen(design, choices) | {"draft": draft or judge is None}
        body["judge_ids"] = [] if judge is None else [id_of(judge, Judge)]
        body["dataset_id"] = None if dataset is None else id_of(dataset, Dataset)
        created = self._connection.write("POST", f"{self._path}/validation", body)
        return Validation(self._connection, self._parent, created)

    def delete(self) -> None:
        """For good, with its labels, notes and settled answers."""
        self._connection.write("DELETE", self._path)

    def _labels(self, show: str, question: str) -> list[dict[str, Any]]:
        return [
            each | {"item_id": item["id"], "rater": rater, "label": label, "note": item["notes"].get(rater, "")}
            for item in self._connection.pages(f"{self._path}/items", show=show, question=question)
            for each in item["questions"]
            if question in ("", each["question"])
            for rater, label in each["labels"].items()
        ]


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> "DataFrame":
    return import_module("pandas").DataFrame(rows, columns=columns)
