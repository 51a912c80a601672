"""One JSON object a line, with no keys, item text or verdicts."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "blindcheck_server.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # granian puts the whole traceback of a download that broke off into its message.
        message, _, printed = record.getMessage().partition("\nTraceback (most recent call last):")
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": re.sub(r"/link/[\w-]+", "/link/...", message),
        }
        if printed:
            places = re.findall(r'^  File "(.+)", line (\d+), in (\S+)$', printed, re.MULTILINE)
            line["stack"] = [f"{file}:{number} in {name}" for file, number, name in places]
        if record.exc_info and (error := record.exc_info[1]):
            if record.name.startswith("celery"):
                line["message"] = "A task failed"  # Celery's own message repeats the error's.
            line["error"] = type(error).__name__
            if _is_safe_to_quote(error):
                line["detail"] = str(error)
            else:
                frames = traceback.extract_tb(error.__traceback__)
                line["stack"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return json.dumps(line)


def _is_safe_to_quote(error: BaseException) -> bool:
    """These errors say what is down. Any other's message may quote the data that caused it."""
    # Imported here, since the process that watches the web server's others logs too, and loads neither library.
    from django.db import OperationalError
    from kombu.exceptions import OperationalError as BrokerError

    return isinstance(error, OperationalError | BrokerError | OSError)
