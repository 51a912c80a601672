"""One call to the team's code, and what is made of an exception, a hang, a crash, an odd answer or an edited file."""

import asyncio
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blindcheck.errors import BadInput
from blindcheck.judges import JudgeConfig
from judging.code import answers, child
from judging.code.files import HashedFiles, choose_python
from judging.code.processes import MAX_ANSWER_BYTES, Ended, FunctionProcess, Place, run_command
from judging.policy import CodeTrouble
from judging.responses import Kind, Reply

DEFAULT_CONCURRENCY = 8
LEAST_SECONDS_TO_LOAD = 120  # Some libraries take many seconds to import, however quick their calls are.


@dataclass(frozen=True)
class Returned:
    """What the code gave, as JSON holds it. It can be read as the judge's answer."""

    value: Any


@dataclass(frozen=True)
class Launch:
    """All that it takes to run a judge's code on this machine."""

    config: JudgeConfig
    folder: Path  # The judge file's.
    environment: Mapping[str, str]
    python: str | None  # If the user named one.
    concurrency: int
    per_minute: int | None
    timeout: float
    say: Callable[[str], None]


class Pool:
    """Use it on one event loop, and close it there. A `quiet` one passes on nothing that the code prints."""

    def __init__(self, launch: Launch, *, quiet: bool) -> None:
        assert launch.config.code
        self._launch, self._code = launch, launch.config.code
        self._questions = [question.name for question in launch.config.asked] if launch.config.several else []
        self._files = HashedFiles(launch.folder, self._code.digests)
        environment = {name: value for name, value in launch.environment.items() if not name.startswith("BLINDCHECK_")}
        self._place = Place(launch.folder, environment, quiet)
        self.python = choose_python(launch.python, launch.folder, launch.environment) if self._code.function else ""
        self._processes: set[FunctionProcess] = set()
        self._current: dict[bool, FunctionProcess] = {}  # By whether it is the one for suspects.
        self._state = self._files.state()
        # The items that were in flight at a crash. Each goes alone next time, so that only the guilty one fails again.
        self._suspects: set[int] = set()
        self._one_suspect = asyncio.Lock()
        self._warned: set[str] = set()

    async def start(self) -> None:
        """Loads the function, and raises BadInput with its traceback if it cannot. It has seen no item yet."""
        if self._code.function and (trouble := await self._load(self._process(alone=False))):
            raise BadInput(f"{trouble.message} It ran on {self.python}; name another with --python.\n{trouble.detail}")

    async def ask(self, item: str) -> Returned | CodeTrouble:
        """`item` is one line of JSON."""
        state = self._files.state()
        if trouble := self.edited():
            return trouble
        if state != self._state:
            self._state = state
            for process in list(self._processes):  # Any of them may have read a file in the midst of the edit.
                self._retire(process)
        result = await (self._ask_function(item) if self._code.function else self._ask_command(item))
        if self._files.state() == state:
            return result
        return self.edited() or CodeTrouble(Kind.BROKEN, "One of the judge's files was written to during the call.")

    async def close(self) -> None:
        for process in self._processes:
            process.stop()
        await asyncio.gather(*(process.life for process in self._processes), return_exceptions=True)

    async def _ask_function(self, item: str) -> Returned | CodeTrouble:
        if hash(item) not in self._suspects:
            return await self._call(self._process(alone=False), item)
        async with self._one_suspect:
            self._suspects.discard(hash(item))
            return await self._call(self._process(alone=True), item)

    async def _call(self, process: FunctionProcess, item: str) -> Returned | CodeTrouble:
        process.calls += 1
        try:
            if trouble := await self._load(process):
                return trouble
            async with asyncio.timeout(self._launch.timeout):
                reply = await process.call(item)
        except TimeoutError:
            process.retired = True  # Only ending the process can stop a thread that hangs.
            return self._hung()
        finally:
            process.calls -= 1
            if process.retired:
                self._retire(process)
        if isinstance(reply, Ended):
            self._suspects.add(hash(item))
            return _ended(reply)
        if "raised" in reply:
            return self._raised(reply)
        if "odd" in reply:
            return _wrong("It holds NaN, or an object that is not a known kind of result.", reply["odd"])
        return self._read(reply["returned"])

    async def _load(self, process: FunctionProcess) -> CodeTrouble | None:
        seconds = max(self._launch.timeout, LEAST_SECONDS_TO_LOAD)
        if not process.loaded.done():
            await asyncio.wait([process.loaded], timeout=seconds)
        loaded = process.loaded.result() if process.loaded.done() else Ended(f"did not load in {seconds:g} seconds")
        if isinstance(loaded, Ended):
            process.stop()
            return _ended(loaded)
        if "raised" in loaded:
            process.stop()
            message = f"{self._code.function} cannot be loaded ({loaded['raised']})."
            return CodeTrouble(Kind.BROKEN, message, detail=loaded["traceback"])
        return None

    def _process(self, *, alone: bool) -> FunctionProcess:
        if alone not in self._current or self._current[alone].retired:
            setup: dict[str, Any] = {"function": self._code.function, "folder": str(self._launch.folder)}
            setup |= {"hashed": self._files.paths, "questions": self._questions}
            process = self._current[alone] = FunctionProcess(self.python, setup, self._place, self._warn_of)
            self._processes.add(process)
            process.life.add_done_callback(lambda _: self._processes.discard(process))
        return self._current[alone]

    def _retire(self, process: FunctionProcess) -> None:
        process.retired = True
        if not process.calls:
            process.stop()

    async def _ask_command(self, item: str) -> Returned | CodeTrouble:
        try:
            async with asyncio.timeout(self._launch.timeout):
                lines = await run_command(self._code.command, item, self._place)
        except TimeoutError:
            return self._hung()
        if isinstance(lines, Ended):
            return _ended(lines)
        results = []
        for line in lines:
            with suppress(ValueError, RecursionError):  # Whatever is not JSON was only printed.
                results.append(self._read_line(json.loads(line)))
        readable = [result for result in results if isinstance(result, Returned)]
        if len(readable) > 1:
            return _wrong("The command wrote more than one answer.", "\n".join(lines))
        if not results:
            return _wrong("The command wrote no line of JSON.", "\n".join(lines))
        return readable[0] if readable else results[-1]

    def _read_line(self, value: Any) -> Returned | CodeTrouble:
        try:
            return self._read(child.plain(value, self._questions))
        except child.ErrorInResult as error:
            return CodeTrouble(Kind.BROKEN, "The judge's code answered with an error.", detail=str(error))

    def _read(self, value: Any) -> Returned | CodeTrouble:
        try:
            text = json.dumps(value, allow_nan=False)
        except ValueError:
            return _wrong("It holds a number that is not finite.", repr(value))
        if len(text) > MAX_ANSWER_BYTES:
            return _wrong(f"It takes more than {MAX_ANSWER_BYTES:,} bytes.", text)
        reply = answers.read(self._launch.config, value)
        if isinstance(reply, CodeTrouble):
            reply.detail = f"It returned: {text[:500]}"
            return reply
        return Returned(value)

    def _raised(self, reply: dict[str, Any]) -> CodeTrouble:
        own = [(file, line) for file, line in reply["places"] if os.path.realpath(file) in self._files.paths]
        place = f" at line {own[-1][1]} of {self._name(own[-1][0])}" if own else ""
        return CodeTrouble(Kind.BROKEN, f"The judge's code raised {reply['raised']}{place}.", detail=reply["traceback"])

    def edited(self) -> CodeTrouble | None:
        changed = self._files.changed()
        return CodeTrouble(Kind.CODE, f"{', '.join(changed)} changed while the judge was running.") if changed else None

    def _hung(self) -> CodeTrouble:
        message = f"The judge's code gave no answer within {self._launch.timeout:g} seconds."
        return CodeTrouble(Kind.TIMEOUT, message, billed=Reply())

    def _warn_of(self, imported: list[str]) -> None:
        for path in sorted(set(imported) - set(self._files.paths) - self._warned):
            self._warned.add(path)
            self._launch.say(
                f"Warning: the judge imports {self._name(path)}, which is not in `files` under [code]. "
                "Until you list it, an edit to it will not change the judge's hash."
            )

    def _name(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(path), self._launch.folder.resolve())


def _ended(ended: Ended) -> CodeTrouble:
    return CodeTrouble(Kind.BROKEN, f"The judge's code {ended}.", detail=ended.printed)


def _wrong(why: str, shown: str) -> CodeTrouble:
    return CodeTrouble(Kind.REJECTED, f"{answers.NO_VERDICT} {why}", detail=f"It returned: {shown.strip()[:500]}")
