"""Calls the team's function. It runs as a script on the team's Python, 3.9 or newer, so it imports nothing of ours.

The parent writes one JSON line to say what to load, and then a line for each item. Replies go back in any order. Both
use pipes of their own, so the function may print, or read its standard input, as it likes.
"""

from __future__ import annotations

import asyncio
import importlib
import inspect
import json
import os
import site
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

MOST_THREADS = 1024  # The parent limits the calls in flight. Threads start only as they are needed.

# What Ragas, Inspect, MLflow, Phoenix, openevals, promptfoo and DeepEval call the parts of a result, best first.
VERDICT_NAMES = ("verdict", "value", "label", "pass", "score")
REASON_NAMES = ("explanation", "rationale", "reason", "comment")


class ErrorInResult(Exception):
    """MLflow and DeepEval hand an outage back inside the result."""


def plain(result: Any, questions: list[str]) -> Any:
    """A library's result as a verdict and its reason. Whatever is not recognised is left for the parent to refuse."""
    if isinstance(result, (list, tuple)) and len(result) == 1:
        result = result[0]
    if type(result).__module__ == "numpy":
        return result.tolist()
    if result is None or isinstance(result, (str, int, float, list, tuple)):
        return result
    if isinstance(result, Mapping) and any(name in result for name in questions):
        return {name: plain(part, []) for name, part in result.items()}

    def part(name: str) -> Any:
        return result.get(name) if isinstance(result, Mapping) else getattr(result, name, None)

    if part("error"):
        raise ErrorInResult(part("error"))
    verdict = next((part(name) for name in VERDICT_NAMES if part(name) is not None), None)
    reason = next((part(name) for name in REASON_NAMES if isinstance(part(name), str)), "")
    if verdict is None:
        return result
    if isinstance(verdict, Mapping):  # Inspect's Score holds several questions in its value.
        return {name: {"verdict": one, "reason": reason} for name, one in verdict.items()}
    return {"verdict": plain(verdict, []), "reason": reason}


def load(function: str, folder: str, hashed: list[str]) -> Callable[[dict[str, str]], Any]:
    sys.path.insert(0, folder)
    from_cache = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        """Python trusts a .pyc whose source has the same size and second. What runs must be what was hashed."""
        if os.path.realpath(loader.path) in hashed:
            return loader.source_to_code(loader.get_data(loader.path), loader.path)
        return from_cache(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    module_name, _, attributes = function.partition(":")
    found: Any = importlib.import_module(module_name)
    if os.path.realpath(getattr(found, "__file__", None) or "") not in hashed:
        raise ImportError(f"Python took {found!r} in place of the file in {folder}. Give that file another name.")
    for name in attributes.split("."):
        found = getattr(found, name)
    if not callable(found):
        raise TypeError(f"{function} is not a function.")
    return found


def describe(error: BaseException) -> dict[str, Any]:
    """The traceback without our own frames. Its places are also given apart, since a message may quote a verdict."""
    ours = (__file__, importlib.__file__, inspect.getfile(ThreadPoolExecutor))
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((*ours, "<frozen"))]
    return {
        "raised": type(error).__name__,
        "places": [(frame.filename, frame.lineno) for frame in report.stack],
        "traceback": "".join(report.format()).strip(),
    }


class Imports:
    """Finds the modules that come from the team's own files, and not from an installed package."""

    def __init__(self) -> None:
        installed = [str(Path(os.__file__).parent), *site.getsitepackages(), site.getusersitepackages()]
        self._installed = tuple(os.path.realpath(folder) + os.sep for folder in installed)
        self._seen = set(sys.modules)
        self._count = 0

    def new(self) -> list[str]:
        if len(sys.modules) == self._count:
            return []
        modules = sys.modules.copy()
        names, self._seen, self._count = modules.keys() - self._seen, set(modules), len(modules)
        files = [inspect.getattr_static(modules[name], "__file__", None) for name in names]
        paths = [Path(file).resolve() for file in files if isinstance(file, str) and file.endswith(".py")]
        own = [
            path for path in paths if not str(path).startswith(self._installed) and "site-packages" not in path.parts
        ]
        return sorted(str(path) for path in own if path.is_file() and path.stat().st_size)


def main() -> None:
    if sys.path[0] == str(Path(__file__).resolve().parent):
        del sys.path[0]  # Our neighbours here must not hide the team's modules of the same names.
    requests, replies = os.fdopen(int(sys.argv[1]), "rb"), os.fdopen(int(sys.argv[2]), "wb")
    for pipe in (requests, replies):
        os.set_inheritable(pipe.fileno(), False)
    del sys.argv[1:]
    setup, imports = json.loads(requests.readline()), Imports()

    def send(**reply: Any) -> None:
        reply["imported"] = imports.new()
        try:
            line = json.dumps(reply, allow_nan=False)
        except (TypeError, ValueError, RecursionError):
            odd = repr(reply.pop("returned"))[:500]
            line = json.dumps({**reply, "odd": odd})
        replies.write(line.encode() + b"\n")
        replies.flush()

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    threads, tasks = ThreadPoolExecutor(MOST_THREADS), set()
    function: Any = None  # It is loaded below, before the loop takes any item.

    async def answer(number: int, item: dict[str, str]) -> None:
        try:
            if inspect.iscoroutinefunction(function):
                result = function(item)
            else:
                result = await loop.run_in_executor(threads, function, item)
            if inspect.isawaitable(result):
                result = await result
            send(number=number, returned=plain(result, setup["questions"]))
        except BaseException as error:  # Even sys.exit() ends only this call.
            send(number=number, **describe(error))

    def start(line: bytes) -> None:
        task = loop.create_task(answer(*json.loads(line)))
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    def read() -> None:
        for line in requests:
            loop.call_soon_threadsafe(start, line)
        os.killpg(0, 9)  # The parent has gone, so this process and all that it started go too.

    threading.Thread(target=read, daemon=True).start()
    try:
        function = load(setup["function"], setup["folder"], setup["hashed"])
    except BaseException as error:
        send(number=0, **describe(error))
    else:
        send(number=0, returned=None)
    loop.run_forever()


if __name__ == "__main__":
    main()
