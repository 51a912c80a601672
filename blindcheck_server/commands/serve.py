import argparse
import sys

from django.conf import settings

from accounts import links
from blindcheck_server import processes

add_arguments = processes.add_address_arguments


def run(args: argparse.Namespace) -> int:
    host, port = processes.claim_address(args.host, args.port)
    url = settings.URL or processes.local_url(host, port)
    link = links.first_admin_link()

    def announce() -> None:
        print(
            f"Blindcheck is running at {url}, with its data in {settings.DATA_DIR}. Ctrl-C stops it.", file=sys.stderr
        )
        if link:
            print(f"Create the admin with this one-time link: {url}{link}", flush=True)

    return processes.serve(host, port, announce)
