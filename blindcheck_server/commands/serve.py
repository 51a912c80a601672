import argparse
import sys

from blindcheck_server import processes, serving

add_arguments = processes.add_address_arguments


def run(args: argparse.Namespace) -> int:
    host, port = processes.claim_address(args.host, args.port)
    site = processes.prepare("serve", host, port)

    def announce() -> None:
        print(f"Blindcheck is running at {site.url}, with its data in {site.folder}. Ctrl-C stops it.", file=sys.stderr)
        site.print_admin_link()

    return serving.serve(host, port, announce)
