import argparse
import os

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from blindcheck_server import logs, processes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    processes.add_address_arguments(parser)
    parser.add_argument("--processes", type=int, default=2, help="default: 2")


def run(args: argparse.Namespace) -> int:
    host, port = processes.claim_address(args.host, args.port)
    os.umask(0o077)
    if processes.PARENT not in os.environ:  # A parent has prepared already.
        processes.prepare("web", host, port).print_admin_link()
    processes.stop_with_parent()
    server = Granian(
        "blindcheck_server.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=args.processes,
        blocking_threads=4,
        backpressure=512,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
        log_dictconfig={**logs.CONFIG, "loggers": {"_granian": {"propagate": True}}},
    )
    server.serve()
    return 0
