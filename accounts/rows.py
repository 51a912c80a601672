"""Models from plain SQL, for the few statements behind every label.

`Model.objects.raw` does the same, but works out anew each time how to convert each column. That takes several times as
long as running the statement.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)


class Column(NamedTuple):
    position: int
    expression: Any
    converters: list[Callable[..., Any]]


def select(model: type[M], statement: str, *parameters: object) -> list[M]:
    """The statement gives all of the model's columns. Any others become attributes, just as the database gives them."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute(statement, list(map(connection.ops.adapt_unknown_value, parameters)))
        names, rows = tuple(column[0] for column in cursor.description), cursor.fetchall()
    columns, others = _layout(model, names)
    found = []
    for row in rows:
        values = []
        for position, expression, converters in columns:
            value = row[position]
            for convert in converters:
                value = convert(value, expression, connection)
            values.append(value)
        instance = model.from_db(DEFAULT_DB_ALIAS, names, values)
        vars(instance).update((names[position], row[position]) for position in others)
        found.append(instance)
    return found


@cache
def _layout(model: type[models.Model], names: Sequence[str]) -> tuple[list[Column], list[int]]:
    """The model's columns in its own order, and the positions of the rest."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    columns = []
    for field in model._meta.concrete_fields:
        expression = field.get_col(model._meta.db_table)
        converters = connection.ops.get_db_converters(expression) + expression.get_db_converters(connection)
        columns.append(Column(names.index(str(field.column)), expression, converters))
    return columns, sorted(set(range(len(names))) - {column.position for column in columns})
