"""`blindcheck.compare`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from blindcheck.comparing.result import Compared, Comparison
from blindcheck.comparing.summary import summarise
from blindcheck.errors import BadInput
from blindcheck.records.words import percent
from blindcheck.stats import clusters
from blindcheck.stats.intervals import Codes, Floats
from blindcheck.tables import systems
from blindcheck.tables.options import Data, Options, Values, as_list, columns_by_role, values_by_value
from blindcheck.tables.pairs import Paired, Pairs, read_pairs

MOST_STANDARD_ERRORS = 5  # A random sample strays further from the whole about once in a million times.


def compare(
    table: Data,
    second: "Data | None" = None,
    *,
    baseline: str | None = None,
    other: str | None = None,
    labels: "Data | None" = None,
    items: "Data | None" = None,
    column: Mapping[str, str | Sequence[str] | None] | Iterable[str] | None = None,
    question: str | Sequence[str] | None = None,
    positive: Values | None = None,
    grades: Values | None = None,
    scale: Values | None = None,
    threshold: float | None = None,
    read_as: Mapping[Any, Any] | Iterable[str] | None = None,
    group_by: str | Sequence[str] | None = None,
    cluster: str | None = None,
) -> Comparison:
    """Says whether one system is better than a baseline, from a judge's verdicts and people's labels on some pairs.

    The labelled pairs must be drawn at random, and their number fixed beforehand. Each of `table`, `second`, `labels`
    and `items` is a DataFrame, a list of dicts or the path of a file. Every other argument is the option of
    `blindcheck compare` that has its name.

    Parameters
    ----------
    table
        A row for each `id` and `system`, with `judge` and, where labelled, `human`. For a pairwise judge, a row for
        each `id`, in which `judge` and `human` name the better system or say "tie".
    second
        With this, `table` and `second` each hold one system, as `blindcheck score` writes it or as a table.
    baseline, other
        The systems' names. Two files are named as they are without their endings, and the first is the baseline by
        default. `other` is needed only if there are more than two systems.
    labels
        The people's labels, if they are in a file of their own: `id`, `system` and `human`.
    items
        A row for each `id`, for segments and clusters.
    column
        Where each role is, if that is not plain: {"id": "prompt_id", "system": "model", "human": ["kim", "lee"]}.
    question
        One or more questions to compare on, where there is a column `question`. By default, all.
    positive, grades, scale, threshold, read_as
        What the values mean, as for `validate`.
    group_by
        One or more columns, whose values are the segments.
    cluster
        The column that says which pairs belong together, or "none". By default, `question_id` or the like.

    Returns
    -------
    Comparison
        Its `answer` is "better", "worse" or "unclear". `raw` and `corrected` are the other system's pass rate less the
        baseline's, each with `estimate`, `lower` and `upper`. With no labels, `corrected` is None and no winner is
        named.

    Raises
    ------
    BadInput
        If the input cannot be read, or not in one way only. The message names the cause and the cure.

    Examples
    --------
    >>> passed = {"old": lambda n: n % 2 == 0, "new": lambda n: n % 4 != 1}
    >>> rows = [
    ...     {"id": n, "system": name, "judge": passes(n), "human": passes(n) if n < 60 else None}
    ...     for name, passes in passed.items()
    ...     for n in range(400)
    ... ]
    >>> found = compare(rows, baseline="old")
    >>> found.answer, found.corrected.estimate
    ('better', 0.25)

    The correction is PPI++ (Angelopoulos, Duchi and Zrnic 2023) on paired differences: see docs/method-comparing.md.
    """
    columns = columns_by_role(column)
    if unknown := [role for role in columns if role.rpartition(".")[2] not in systems.ROLES]:
        raise BadInput(f"--column names the role {unknown[0]!r}. The roles are {', '.join(systems.ROLES)}.")
    system = columns.pop(systems.SYSTEM, None)
    if system and len(system) > 1:
        raise BadInput("--column gives 'system' twice.")
    options = Options(
        question=as_list(question),
        column=columns,
        positive=positive,
        grades=grades,
        scale=scale,
        threshold=threshold,
        read_as=values_by_value(read_as),
        group_by=list(dict.fromkeys(filter(None, as_list(group_by)))),
        cluster=cluster,
    )
    files = [table] if second is None else [table, second]
    baseline, other = (None if name is None else str(name) for name in (baseline, other))
    paired = read_pairs(files, options, baseline=baseline, other=other, labels=labels, items=items, system=system)
    ids = dict.fromkeys(id for pairs in paired.questions.values() for id in pairs.ids)
    numbers = _clusters(paired, ids)
    return Comparison(
        baseline=paired.baseline,
        other=paired.other,
        questions={name: _compared(paired, pairs, options.group_by) for name, pairs in paired.questions.items()},
        pairwise=paired.pairwise,
        only_in_baseline=paired.only_in_baseline,
        only_in_other=paired.only_in_other,
        cluster_column=paired.cluster_column,
        clusters=None if numbers is None else int(numbers.max()) + 1,
        notes=tuple(paired.notes),
    )


def _clusters(paired: Paired, ids: Iterable[str]) -> Codes | None:
    return clusters.numbered(map(paired.cluster, ids)) if paired.cluster and paired.cluster_column else None


def _compared(paired: Paired, pairs: Pairs, group_by: Sequence[str]) -> Compared:
    judge, people, cluster = np.array(pairs.judge, float), np.array(pairs.people, float), _clusters(paired, pairs.ids)
    _require_random_labels(judge, people, cluster)
    values = zip(*map(paired.segments, pairs.ids), strict=True) if paired.segments else ()
    segments = dict(zip(group_by, values, strict=True))
    return summarise(judge, people, cluster, passed=pairs.passed, segments=segments, unanswered=pairs.unanswered)


def _require_random_labels(judge: Floats, people: Floats, cluster: Codes | None) -> None:
    """It is tempting to label only the pairs that the judge tells apart, and that would bias the correction."""
    labelled = ~np.isnan(people)
    n = int(labelled.sum())
    if not 0 < n < len(judge):
        return
    # Whole clusters may have been drawn, and then fewer draws were made than there are labels.
    together = 1.0 if cluster is None else float((np.bincount(cluster[labelled]) ** 2).sum()) / n
    for kind, among in (("gains", judge > 0), ("regressions", judge < 0), ("ties", judge == 0)):
        overall, sampled = float(among.mean()), float(among[labelled].mean())
        # The arcsine gives a share the same variance however rare it is.
        distance = 2 * abs(np.arcsin(np.sqrt(sampled)) - np.arcsin(np.sqrt(overall)))
        if (distance - 1 / np.sqrt(n)) * np.sqrt(n / together) > MOST_STANDARD_ERRORS:
            raise BadInput(
                f"The labelled pairs are no random sample: the judge sees {kind} in {percent(sampled)} of them, and in "
                f"{percent(overall)} of all pairs. The correction would be wrong. Label pairs that are drawn at "
                "random, whatever the judge said of them."
            )
