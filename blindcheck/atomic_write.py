"""Writing a file that must never be seen half written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """The file appears, or takes an older one's place, only once it is whole and on the disk."""
    target = path.resolve()
    draft = target.with_name(f".blindcheck-{secrets.token_hex(8)}.part")
    draft.touch(mode, exist_ok=False)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
