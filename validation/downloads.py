"""A file for the browser or a script to save."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

CONTENT_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl", "json": "application/json", "html": "text/html"}


def download(lines: Iterator[str], name: str, form: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name, allow_unicode=True)[:100]}.{form}") or ""
    headers = {"Content-Type": f"{CONTENT_TYPES[form]}; charset=utf-8", "Content-Disposition": disposition}
    return StreamingHttpResponse(lines, headers=headers)
