"""A watch's false alarms, and how soon it finds a fall. About two minutes: `python -m benchmarks.alarm [RUNS]`."""

import sys
from dataclasses import dataclass

import numpy as np

from benchmarks.coverage_world import percent, print_table
from blindcheck.stats import alarm
from blindcheck.stats.criteria import Criteria

RUNS = 2000
FALLS_AT = 29  # The 30th period.
RATES = Criteria(min_sensitivity=0.8, min_specificity=0.8)
WITH_KAPPA = Criteria(min_kappa=0.6, min_sensitivity=0.8, min_specificity=0.8)


@dataclass(frozen=True)
class World:
    """The judge passes `passes` of the passes and catches `catches` of the fails. A cluster's items are all alike."""

    name: str
    passes: float
    catches: float
    criteria: Criteria = RATES
    fails: float = 0.2
    items: int = 40
    questions: int = 1
    size: int = 1

    def period(self, rng, catches):
        luck = np.repeat(rng.random((2, self.items // self.size)), self.size, axis=1)
        gold = luck[0] >= self.fails
        right = luck[1] < np.where(gold, self.passes, catches)
        return alarm.period(gold, gold == right, np.arange(self.items) // self.size if self.size > 1 else None)

    def first_alarm(self, rng, falls_to=None):
        """Its period, or infinity. With `falls_to`, the first question's judge catches only that from FALLS_AT on."""
        names, periods = [str(number) for number in range(self.questions)], []
        for number in range(alarm.HORIZON):
            has_fallen = falls_to is not None and number >= FALLS_AT
            catches = [falls_to if has_fallen else self.catches] + [self.catches] * (self.questions - 1)
            periods.append({name: self.period(rng, share) for name, share in zip(names, catches, strict=True)})
        raised = alarm.watch(periods, dict.fromkeys(names, self.criteria)).alarm
        return raised.period if raised else np.inf


GOOD = (
    World("85% on both rates", 0.85, 0.85),
    World("The same, 10 items a period", 0.85, 0.85, items=10),
    World("The same, 400 items a period", 0.85, 0.85, items=400),
    World("The same, 50% fails", 0.85, 0.85, fails=0.5),
    World("The same, 5 questions", 0.85, 0.85, questions=5),
    World("The same, clusters of 4", 0.85, 0.85, size=4),
    World("Kappa 0.65, and 85% of fails caught", 0.885, 0.85, WITH_KAPPA),
    World("Kappa 0.65 as the only criterion, 5% fails", 0.9645, 0.85, Criteria(min_kappa=0.6), fails=0.05),
    World("82.5% on both rates, outside the promise", 0.825, 0.825),
    World("Exactly on both bounds, outside the promise", 0.8, 0.8),
)
FALLS = (
    (World("90% to 60%", 0.9, 0.9), 0.6),
    (World("The same, with kappa as a criterion", 0.9, 0.9, WITH_KAPPA), 0.6),
    (World("The same, on one of 5 questions", 0.9, 0.9, questions=5), 0.6),
    (World("The same, 20 items a period", 0.9, 0.9, items=20), 0.6),
    (World("The same, 100 items a period", 0.9, 0.9, items=100), 0.6),
    (World("90% to 30%", 0.9, 0.9), 0.3),
    (World("90% to 70%", 0.9, 0.9), 0.7),
)


def false_alarms(world, runs):
    rng = np.random.default_rng(1)
    return np.mean([world.first_alarm(rng) < np.inf for _ in range(runs)])


def delays(world, falls_to, runs):
    """The bad periods up to the alarm, that one included. Runs with an alarm before the fall are left out."""
    rng = np.random.default_rng(1)
    found = np.array([world.first_alarm(rng, falls_to) for _ in range(runs)])
    return found[found >= FALLS_AT] - FALLS_AT + 1


def delay_row(world, falls_to, runs):
    found = np.quantile(delays(world, falls_to, runs), [0.5, 0.9], method="higher")
    return world.name, *(f"{each:.0f}" if each < np.inf else f"over {alarm.HORIZON - FALLS_AT}" for each in found)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else RUNS
    print_table(["Judge", "Alarm in 52 periods, %"], ((each.name, percent(false_alarms(each, runs))) for each in GOOD))
    print_table(["Fails caught", "Median periods", "9 in 10 within"], (delay_row(*each, runs // 2) for each in FALLS))
