"""The fault drill: twenty annotators label while everything around them is killed, flushed, restarted or failed.

    python -m benchmarks.drill [--setup team|embedded] [--faults N]

It starts all that it needs on loopback, and needs Linux, PostgreSQL and Redis. Items, labels and judges are simulated.
Meanwhile a runner serves a code judge, a pilot is labelled to its end, and a watch gets periods of traffic.
Each fault waits until labels and calls are in flight again. Every wait is bounded, and any broken promise ends the
drill with an error.
"""

# ruff: noqa: E402
import argparse
import itertools
import os
import signal
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # Only to import the tests' items and judge.
django.setup()

from benchmarks import drill_checks
from benchmarks.drill_crowd import Crowd
from benchmarks.drill_lead import OwnCode, Traffic
from tests import services
from tests.blindcheck_server.installation import Installation
from tests.endpoint import DROP, error, serve
from tests.scene import mostly_right
from tests.server import until

ANNOTATORS = 20
VALIDATIONS, PILOT_ITEMS = 8, 5
LABELS = 1300  # Spread over the faults. The validations need more, so some work is left at the end.
CAP = 150  # Calls, for the last validation's judge.
CAPPED_MODEL = "model-8"
QUICK, SLOW = 8, 2  # The two endpoints' limits on calls in flight.
OUTAGE_SECONDS = 1.5


class Drill:
    def __init__(self, stack, folder, postgres, redis, team):
        self.stack, self.folder, self.postgres, self.redis = stack, folder, postgres, redis
        self.billed, self.failure, self.recoveries, self.periods_saved = Counter(), None, [], {}
        self.quick = stack.enter_context(serve(self.respond, delay=0.1, keep=False))
        self.slow = stack.enter_context(serve(self.respond, delay=0.25, keep=False))
        self.site = site = self.install("live", team)
        self.code = OwnCode(folder / "code")
        designs = [
            {"labels_per_item": 2},
            {"pilot": PILOT_ITEMS},
            {"labels_per_item": 2},
            {"labels_per_item": 2},
            {"code": str(self.code.file), "items": 600, "whole_dataset": True},
            {"stratified": True, "items": 400},
            {"labels_per_item": 3},
            {"endpoint": self.slow.url, "items": 1400, "whole_dataset": True},  # Keeps calls in flight throughout.
            {"endpoint": self.slow.url, "items": 700, "min_per_class": 250, "caps": {"calls": CAP}},
        ]
        endpoints = {self.quick.url: QUICK, self.slow.url: SLOW}
        site.seed(endpoints=endpoints, validations=designs, annotators=ANNOTATORS, uploads=1)
        if team:
            self.webs = [site.start("web"), site.start("web", ANNOTATORS_ONLY=1, JUDGE_DATABASE_URL="")]
            self.workers = [site.start("worker") for _ in range(3)]
        else:
            self.webs = [site.start("serve")]
        self.runner = self.code.serve(site, self.webs[0].ready(), site.tokens["runner"])
        self.traffic = Traffic(self.webs[0], site.tokens["api"])
        self.faults = {"kill -9 of the runner": self.kill_runner}
        self.faults |= team_faults(self) if team else embedded_faults(self)
        self.faults |= {
            f"endpoint {name}": lambda failure=failure: self.outage(self.endpoint_failing(failure))
            for name, failure in {"drops calls": DROP, "answers 500": error(500), "answers 429": error(429)}.items()
        }
        visitors = [site.visitor(f"annotator{number}") for number in range(1, ANNOTATORS + 1)]
        self.tie_broken = site.queues[:4]
        self.crowd = stack.enter_context(Crowd(visitors, [web.ready() for web in self.webs], site, self.tie_broken))

    def install(self, name, on_servers):
        urls = (self.postgres.url, self.redis.url) if on_servers else (None, None)
        variables = self.stack.enter_context(services.fresh_databases(*urls))
        return self.stack.enter_context(Installation(self.folder / name, variables))

    def respond(self, body):
        if self.failure in (None, DROP):  # A provider bills a reply that gets lost, and no error.
            self.billed[body["model"]] += 1
        return self.failure or mostly_right(body)

    @contextmanager
    def endpoint_failing(self, failure):
        self.failure = failure
        yield
        self.failure = None

    def outage(self, fault, labelling_goes_on=True):
        with fault:
            if labelling_goes_on:
                self.crowd.wait_for(5)
            else:
                self.crowd.allow(5)
            time.sleep(OUTAGE_SECONDS)

    def kill_runner(self):
        taken = "judging_offer WHERE runner <> '' AND answer = ''"
        until(lambda: self.site.count("judge", taken), 120)
        greetings = self.runner.log.read_text().count("Answering for")
        self.outage(down(self.runner))
        # A runner that finds no server as it starts takes the address for a wrong one, so the next fault must wait.
        until(lambda: self.runner.log.read_text().count("Answering for") > greetings, 120)

    def start_watch(self):
        with self.crowd.trickling():
            (record_id,), *_ = self.crowd.until(lambda: self.site.sql("judge", "SELECT id FROM validation_record"), 240)
        self.traffic.start_watch(record_id)

    def strike(self, count):
        """Returns the labels that had been acknowledged when the backup began."""
        until(lambda: self.slow.calls and self.code.calls, 120)
        for number, name in enumerate(itertools.islice(itertools.cycle(self.faults), count)):
            if number == count // 5:
                self.start_watch()
            self.crowd.look_for_work()
            self.crowd.allow(LABELS // count)
            self.crowd.wait_for(3)
            if self.traffic.watch_id and number % 2:
                self.traffic.push_during(self.faults[name])
            else:
                self.faults[name]()
            began, calls = time.monotonic(), self.slow.calls
            until(lambda calls=calls: self.slow.calls > calls + SLOW and all(web.health() for web in self.webs), 120)
            self.recoveries.append(time.monotonic() - began)
            assert self.runner.popen.poll() is None, "the runner gave up"
            print(f"{number + 1}. {name}: working again after {self.recoveries[-1]:.1f} s", file=sys.stderr)
            if number == count * 3 // 4:
                with self.crowd.trickling():
                    saved, calls = dict(self.crowd.acknowledged), self.slow.calls
                    self.periods_saved = dict(self.traffic.periods)
                    self.site.run("backup", self.folder / "backup.zip")
                    assert len(self.crowd.acknowledged) > len(saved) and self.slow.calls > calls, "it had no load"
        return saved

    def finish(self, site, crowd):
        """Lifts the cap, as a lead would, and lets the validations end."""
        self.quick.delay = self.slow.delay = 0
        self.code.hurry()
        crowd.allow(10**4)
        capped = "judging_run WHERE max_calls IS NOT NULL"
        until(lambda: site.count("judge", f"{capped} AND pause_kind = 'cap'"), 180)
        assert self.billed[CAPPED_MODEL] <= CAP or site is not self.site, "the cap did not hold"
        billed = self.billed[CAPPED_MODEL]
        site.run("shell", "-c", LIFT_CAP)
        crowd.until(lambda: not site.count("judge", "validation_period WHERE state NOT IN ('closed', 'failed')"), 420)
        crowd.until(lambda: not site.count("judge", "validation_round WHERE due_at IS NOT NULL OR watched"), 420)
        until(lambda: not site.count("judge", "judging_run WHERE calls_done < calls_total"), 180)
        crowd.stop()
        return billed

    def restore(self, saved, on_servers):
        site = self.install("postgresql" if on_servers else "sqlite", on_servers)
        site.run("restore", self.folder / "backup.zip")
        records = site.sql("judge", "SELECT id, hash FROM validation_record")
        assert 0 < len(records) < VALIDATIONS, "the backup should hold finished and running validations"
        labels = drill_checks.stored_labels(site)
        assert saved.items() <= labels.items() <= self.crowd.acknowledged.items(), "the backup's labels are wrong"
        site.sign_in()
        web = site.start("serve").ready()
        self.code.serve(site, web, self.site.tokens["runner"])
        visitors = [site.visitor(visitor.name) for visitor in self.crowd.visitors]
        with Crowd(visitors, [web], site, self.tie_broken) as crowd:
            self.finish(site, crowd)
        assert set(records) < set(site.sql("judge", "SELECT id, hash FROM validation_record"))
        checked = check(site, web, labels | crowd.acknowledged, self.periods_saved)
        site.stop()
        return f"{len(records)} records kept, {checked['records'] - len(records)} resumed to a record"


def check(site, web, acknowledged, periods):
    checked = drill_checks.everything(site, web, acknowledged, VALIDATIONS)
    drill_checks.pilot_opened_once(site, PILOT_ITEMS, ANNOTATORS)
    drill_checks.periods_counted_once(site, periods)
    return checked


LIFT_CAP = """
from judging import actions, caps
actions.resume_run(Run.objects.get(max_calls__isnull=False), caps.Caps())
"""


@contextmanager
def down(*parts):
    for part in parts:
        part.stop() if isinstance(part, services.Service) else part.kill()
    yield
    for part in parts:
        part.start()


def team_faults(drill):
    turns = itertools.cycle(drill.workers)
    judge = drill.site.environment[services.URLS["judge"]].rpartition("/")[2]

    @contextmanager
    def judge_database_down():
        ending = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{judge}'"
        services.administer(drill.postgres.url, f"ALTER DATABASE {judge} ALLOW_CONNECTIONS false", ending)
        yield
        services.administer(drill.postgres.url, f"ALTER DATABASE {judge} ALLOW_CONNECTIONS true")

    def flush():
        with socket.create_connection(("127.0.0.1", drill.redis.port)) as connection:
            connection.sendall(b"FLUSHALL\r\n")
            assert connection.recv(5) == b"+OK\r\n"

    return {
        "kill -9 of the web server": lambda: drill.outage(down(drill.webs[0])),
        "kill -9 of a worker": lambda: drill.outage(down(next(turns))),
        "Redis flushed": flush,
        "PostgreSQL crashed": lambda: drill.outage(down(drill.postgres), labelling_goes_on=False),
        "kill -9 of the annotators' web server": lambda: drill.outage(down(drill.webs[1])),
        "Redis killed": lambda: drill.outage(down(drill.redis)),
        "judge database down": lambda: drill.outage(judge_database_down()),
        "kill -9 of all workers": lambda: drill.outage(down(*drill.workers)),
    }


def embedded_faults(drill):
    (server,) = drill.webs

    def kill(pattern):
        os.kill(server.child(pattern), signal.SIGKILL)
        time.sleep(OUTAGE_SECONDS)

    def kill_supervisor():
        server.popen.kill()
        server.popen.wait()
        until(lambda: not server.family(), 30)  # Its children must follow it by themselves.
        server.start()

    return {
        "kill -9 of the worker": lambda: kill("blindcheck worker"),
        "kill -9 of a web process": lambda: kill("spawn_main"),
        "disk full": lambda: drill.outage(server.disk_full(), labelling_goes_on=False),
        "kill -9 of everything": lambda: drill.outage(down(server), labelling_goes_on=False),
        "kill -9 of `serve` alone": kill_supervisor,
    }


def run(team, faults):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="blindcheck-drill-")))
        postgres, redis = stack.enter_context(services.Postgres(durable=True)), stack.enter_context(services.Redis())
        began, drill = time.monotonic(), Drill(stack, folder, postgres, redis, team)
        try:
            saved = drill.strike(faults)
            pilots = drill.site.count("judge", "validation_round WHERE state = 'finished'")
            periods = drill.site.count("judge", "validation_period WHERE state = 'closed'")
            billed = drill.finish(drill.site, drill.crowd)
            checked = check(drill.site, drill.webs[0], drill.crowd.acknowledged, drill.traffic.periods)
        except AssertionError:
            print(drill.site.logs()[-6000:], file=sys.stderr)
            raise
        drill.site.stop()
        paid = drill.site.sql("judge", "SELECT SUM(calls_paid) FROM judging_run")[0][0]
        made = drill.billed.total() + drill.code.calls
        assert paid <= made, "a call was counted twice"
        in_flight = drill.quick.most_in_flight, drill.slow.most_in_flight
        assert in_flight[0] <= QUICK and in_flight[1] <= SLOW, f"calls in flight: {in_flight}"
        repeated, recoveries = made - checked["calls"], sorted(drill.recoveries)
        return {
            "faults (kinds)": f"{faults} ({len(drill.faults)})",
            "labels acknowledged, each stored once": f"{checked['labels']:,}",
            "requests that failed and were sent again": f"{drill.crowd.failures:,}",
            "calls stored, each once": f"{checked['calls']:,}",
            "further calls billed: lost in flight, or probes": f"{repeated:,}",
            f"calls billed under a cap of {CAP}": billed,
            "records equal to a recomputation": f"{checked['records']} of {VALIDATIONS}",
            "calls that runners began, and that are stored": f"{drill.code.calls:,}, {checked['code calls']:,}",
            "pilots opened once (of them, before the faults ended)": f"1 ({pilots})",
            "periods pushed twice and counted once (the same)": f"{len(drill.traffic.periods)} ({periods})",
            "seconds until all works again: median, most": f"{recoveries[faults // 2]:.1f}, {recoveries[-1]:.1f}",
            "backup under load, restored on SQLite": drill.restore(saved, on_servers=False),
            "backup under load, restored on PostgreSQL": drill.restore(saved, on_servers=True),
            "minutes, and load average at the end": f"{(time.monotonic() - began) / 60:.1f}, {os.getloadavg()[1]:.1f}",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--setup", choices=["team", "embedded"], help="default: both")
    parser.add_argument("--faults", type=int, default=55, choices=range(8, 101), metavar="N", help="default: 55")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops what it started.
    results = {name: run(name == "team", args.faults) for name in ("team", "embedded") if args.setup in (None, name)}
    print(f"| | {' | '.join(results)} |\n|---|{'---|' * len(results)}")
    for row in next(iter(results.values())):
        print(f"| {row} | {' | '.join(str(result[row]) for result in results.values())} |")


if __name__ == "__main__":
    main()
