"""What writing and loading a backup agree on."""

from datetime import datetime

from django.db import router
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from pydantic import BaseModel

FORMAT = 1
MANIFEST = "manifest.json"
# Left out. A session that has since been ended, for one, must not come back.
FLEETING = ("django_session", "accounts_heartbeat", "accounts_submission", "accounts_unsentform", "axes_")


class Table(BaseModel):
    columns: list[str]
    rows: int
    last_id: int


class Database(BaseModel):
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]


class Manifest(BaseModel):
    format: int
    made_at: datetime
    databases: dict[str, Database]
    uploads: list[str]

    def rows(self, table: str) -> int:
        return sum(database.tables[table].rows for database in self.databases.values() if table in database.tables)

    def __str__(self) -> str:
        tables = {"items": "labelling_item", "labels": "labelling_label", "records": "validation_record"}
        return ", ".join(f"{name}: {self.rows(table):,}" for name, table in tables.items())


def models(loader: MigrationLoader, migrations: list[tuple[str, str]], alias: str) -> dict[str, type[Model]]:
    """One database's models as these migrations leave them, by table."""
    found = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return {
        model._meta.db_table: model
        for model in found
        if router.allow_migrate_model(alias, model) and not model._meta.db_table.startswith(FLEETING)
    }


def columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]
