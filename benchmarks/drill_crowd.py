"""The drill's simulated annotators. Like the desk's script, each sends an answer again until it is acknowledged."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import requests

from tests.blindcheck_server.installation import read
from tests.server import until


class Crowd:
    """`acknowledged` says, by annotator and item number, whether the label that the server confirmed was right."""

    def __init__(self, visitors, webs, site, tie_broken):
        """In the queues that are `tie_broken`, each annotator slips on some items."""
        self.visitors, self.webs, self.site, self.tie_broken = visitors, webs, site, tie_broken
        self.look_for_work()
        self.acknowledged, self.failures = {}, 0
        self.allowance, self.stopping, self.counting = threading.Semaphore(0), threading.Event(), threading.Lock()
        self.pool = ThreadPoolExecutor(len(visitors) + 1)
        self.working = [self.pool.submit(self._work, seat, visitor) for seat, visitor in enumerate(visitors)]

    def look_for_work(self):
        self.queues = self.site.queues_under_way()

    def until(self, condition, seconds):
        """Meanwhile the annotators take up each new spot check."""

        def look():
            self._require_working()
            self.look_for_work()
            time.sleep(0.5)
            return condition()

        return until(look, seconds)

    def allow(self, labels):
        self.allowance.release(labels)

    def wait_for(self, labels):
        """Until this many more are acknowledged."""
        target = len(self.acknowledged) + labels
        self.allow(labels)
        until(lambda: any(each.done() for each in self.working) or len(self.acknowledged) >= target, 120)
        self._require_working()

    @contextmanager
    def trickling(self):
        over = threading.Event()

        def drip():
            while not over.wait(0.1):
                self.allow(1)

        self.pool.submit(drip)
        try:
            yield
        finally:
            over.set()

    def stop(self):
        self.stopping.set()
        for each in self.working:
            each.result()

    def _require_working(self):
        for each in self.working:
            assert not each.done(), each.result()

    def _work(self, seat, visitor):
        hand = most_urgent = None
        while not self.stopping.is_set():
            if not self.allowance.acquire(timeout=0.2):
                continue
            if not hand or self.queues[:1] != most_urgent:
                most_urgent = self.queues[:1]
                hands = ((each, self._send(seat, visitor, each)) for each in self.queues)
                queue, hand = next((pair for pair in hands if pair[1]), (None, None))
            if not hand:
                self.allow(1)
                self.stopping.wait(4)
                continue
            number, right = read(hand[0])
            slips = number % len(self.visitors) == seat and queue in self.tie_broken
            hand = self._send(seat, visitor, queue, token=hand[0]["token"], answer=right ^ slips)
            if hand is not None:
                assert (visitor.name, number) not in self.acknowledged, "an item came twice"
                self.acknowledged[visitor.name, number] = not slips

    def _send(self, seat, visitor, queue, **fields):
        for attempt in itertools.count():
            try:
                return visitor.hand(self.webs[(seat + attempt) % len(self.webs)], queue, **fields)
            except requests.RequestException as error:
                status = 503 if error.response is None else error.response.status_code
                assert status == 503, f"{status}: {error.response.text}"
            with self.counting:
                self.failures += 1
            if self.stopping.wait(0.5):
                return None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self.pool.shutdown()
