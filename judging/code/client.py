"""The team's code in the place of an endpoint, for a command's run."""

import asyncio
from collections.abc import Callable
from typing import Any

from blindcheck.judges import JudgeConfig
from judging.code import answers
from judging.code.pool import Launch, Pool, Returned
from judging.models import Endpoint
from judging.prompts import Prompt
from judging.responses import Reply, Trouble

MOST_DETAILS = 5


class CodeClient:
    def __init__(self, endpoint: Endpoint, launch: Launch) -> None:
        self.endpoint, self.destination = endpoint, [endpoint.provider, launch.config.hash]
        self._pool, self._say = Pool(launch, quiet=False), launch.say
        self._explained: set[str] = set()

    async def start(self, stopping: Callable[[], bool]) -> None:
        """Raises BadInput if the function cannot be loaded."""
        loading = asyncio.create_task(self._pool.start())
        while not (loading.done() or stopping()):
            await asyncio.wait([loading], timeout=0.1)
        if not loading.cancel() and (error := loading.exception()):
            await self.close()
            raise error

    async def ask(self, config: JudgeConfig, prompt: Prompt, body: dict[str, Any]) -> Reply | Trouble:
        result = await self._pool.ask(prompt.user)
        if isinstance(result, Returned):
            return answers.read(config, result.value)
        if result.detail and result.message not in self._explained and len(self._explained) < MOST_DETAILS:
            self._explained.add(result.message)
            self._say(f"{result.message}\n{result.detail}")
        return result

    async def close(self) -> None:
        await self._pool.close()
