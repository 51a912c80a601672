"""One JSON object a line, with no keys, item text or verdicts."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from django.db import OperationalError
from kombu.exceptions import OperationalError as BrokerError

# These say what is down. Any other error's message may quote the data that caused it.
SAFE_TO_QUOTE = (OperationalError, BrokerError, OSError)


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
            if isinstance(error, SAFE_TO_QUOTE):
                line["detail"] = str(error)
            else:
                frames = traceback.extract_tb(error.__traceback__)
                line["stack"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return json.dumps(line)
