"""All settings, fed by BLINDCHECK_* variables in the environment. docs/deployment.md lists them."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from accounts import keys
from accounts.errors import BadInput


def env(name: str, default: str = "") -> str:
    return os.environ.get(f"BLINDCHECK_{name}", "").strip() or default


def database(variable: str, file: str) -> dict[str, Any]:
    persistent = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    if url := env(variable):
        if urlsplit(url).scheme not in ("postgres", "postgresql"):
            raise BadInput(f"BLINDCHECK_{variable} must start with postgresql://. Leave it unset to use SQLite.")
        config: dict[str, Any] = {**dj_database_url.parse(url), **persistent}
        config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
        return config
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
    options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / file, "OPTIONS": options, **persistent}


DATA_DIR = keys.data_dir()
PACKAGE_DIR = Path(__file__).parent
# The wheel holds templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DEBUG = False
SECRET_KEY = keys.secret("secret")

DATABASES = {
    "default": database("DATABASE_URL", "main.sqlite3"),
    "judge": database("JUDGE_DATABASE_URL", "judge.sqlite3"),
}
DATABASE_ROUTERS = ["blindcheck.router.Router"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
AUTH_USER_MODEL = "accounts.User"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django_htmx",
    "accounts",
    "labelling",
    "judging",
    "validation",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
TIME_ZONE = "UTC"
USE_I18N = False

CELERY_BROKER_URL = env("REDIS_URL", "memory://")
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.05} if CELERY_BROKER_URL == "memory://" else {}
CELERY_TASK_IGNORE_RESULT = True
