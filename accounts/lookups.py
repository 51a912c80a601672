"""Filtering by a long list of ids or names."""

import json
from collections.abc import Iterable
from typing import Any

from django.db.models import CharField, F, Lookup


class Among(Lookup):
    """`filter(Among("rank", ranks))` is `filter(rank__in=ranks)`, for whole numbers or texts.

    Django prepares each value of an `__in` by itself, which took a quarter of the time of a large record. This sends
    the list as one parameter.
    """

    prepare_rhs = False

    def __init__(self, field: str, values: Iterable[int] | Iterable[str]) -> None:
        super().__init__(F(field), None)
        self.values = list(values)

    @property
    def identity(self) -> tuple[Any, ...]:
        return type(self), self.lhs, *self.values

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT value FROM json_each(%s))", [*parameters, json.dumps(self.values)]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        # With values of another type than the column's, PostgreSQL would compare each row with every one of them.
        field = self.lhs.output_field
        kind = "text" if isinstance(field, CharField) else field.cast_db_type(connection)  # varchar(n) would cut them.
        return f"{column} = ANY(%s::{kind}[])", [*parameters, self.values]
