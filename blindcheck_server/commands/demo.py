import argparse
import os
import sys
import tempfile
import threading
import time
from importlib import import_module

import django

from blindcheck_server import processes, serving
from blindcheck_server.demo import items, judge, pilot_items

ITEMS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")


def run(args: argparse.Namespace) -> int:
    host, port = processes.claim_address("127.0.0.1", args.port)
    print("Setting up the example. Its judge and its first labels are simulated.", file=sys.stderr)
    rows = items.generate(ITEMS, seed=1)
    known = [*rows, *pilot_items.generate(rows)]
    with tempfile.TemporaryDirectory(prefix="blindcheck-demo-") as folder, judge.serving(known) as endpoint_url:
        # The demo must never touch a real installation's databases, whatever the environment says.
        for name in [name for name in os.environ if name.startswith("BLINDCHECK_")]:
            del os.environ[name]
        os.environ["BLINDCHECK_DATA_DIR"] = folder
        django.setup()
        import_module("blindcheck_server.store").migrate()
        example = import_module("blindcheck_server.demo.example").create(rows, endpoint_url)

        def announce() -> None:
            while not type(example.finished).objects.filter(pk=example.finished.pk, state="recorded").exists():
                time.sleep(0.1)
            for role, link in example.links.items():
                print(f"{role}: {processes.local_url(host, port)}{link}", flush=True)
            print("Open a link. Each signs you in as that role. Ctrl-C stops the demo and deletes it.", file=sys.stderr)
            import_module("blindcheck_server.demo.watch").play(example.finished, rows[: ITEMS // 2])

        waiter = threading.Thread(target=announce, daemon=True)
        return serving.serve(host, port, waiter.start, {"BLINDCHECK_DEMO_REPORT_LINK": example.next_report_link})
