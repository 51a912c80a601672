import argparse

from blindcheck_server import processes, serving


def add_arguments(parser: argparse.ArgumentParser) -> None:
    processes.add_address_arguments(parser)
    parser.add_argument("--processes", type=int, default=serving.WEB_PROCESSES, help="default: %(default)s")


def run(args: argparse.Namespace) -> int:
    host, port = processes.claim_address(args.host, args.port)
    processes.prepare("web", host, port).print_admin_link()
    serving.web_server(host, port, args.processes).serve()
    return 0
