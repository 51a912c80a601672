"""Installs the programs that Debian 12 lacks from conda-forge, into the folder that is given."""

import asyncio
import sys

import rattler


async def install(folder: str) -> None:
    wanted, machine = ["actionlint=1.7", "geckodriver", "shellcheck"], rattler.VirtualPackage.detect()
    found = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
    await rattler.install(found, folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
