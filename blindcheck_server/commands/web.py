import argparse
import ipaddress
import os
from contextlib import suppress

from django.conf import settings
from django.db import connections
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from accounts import links
from blindcheck_server import processes, store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    processes.add_address_arguments(parser)
    parser.add_argument("--processes", type=int, default=2, help="default: 2")


def run(args: argparse.Namespace) -> int:
    host, port = processes.claim_address(args.host, args.port)
    os.umask(0o077)
    store.migrate(judge_may_be_down=True)
    if not settings.URL:
        # On an open address, the name that people will type is unknown.
        os.environ.setdefault("BLINDCHECK_ALLOWED_HOSTS", host if ipaddress.ip_address(host).is_loopback else "*")
    url = settings.URL or processes.local_url(host, port)
    if not settings.ANNOTATORS_ONLY:
        with suppress(OSError):  # A full disk must not keep the server from starting.
            settings.ADDRESS_FILE.write_text(url)
    if processes.PARENT not in os.environ and not settings.ANNOTATORS_ONLY and (link := links.first_admin_link()):
        print(f"Create the admin with this one-time link: {url}{link}", flush=True)
    processes.stop_with_parent()
    connections.close_all()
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
        log_dictconfig={**settings.LOGGING, "loggers": {"_granian": {"propagate": True}}},
    )
    server.serve()
    return 0
