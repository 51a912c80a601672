from typing import Any

from django.db.models import Model

JUDGE_APPS = {"judging", "validation"}


class Router:
    """Whatever holds or reveals a verdict lives in the judge database; all else in the main one."""

    def db_for_read(self, model: type[Model], **hints: Any) -> str:
        return "judge" if model._meta.app_label in JUDGE_APPS else "default"

    db_for_write = db_for_read

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool:
        return (db == "judge") == (app_label in JUDGE_APPS)
