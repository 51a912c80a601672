"""130 simulated items on which the judge errs 7 times each way, so that kappa is 0.785."""

import pandas as pd
import pytest

from blindcheck import validate
from blindcheck.tables.options import Unclear

COUNTS = {"tp": 58, "fp": 7, "fn": 7, "tn": 58}
PAIRS = [(n % 2 == 0, (n % 2 == 0) != (n >= 116)) for n in range(130)]  # The people's answer, and the judge's.
IDS = [f"q{n}" for n in range(130)]


def human(yes="pass", no="fail"):
    return [yes if answer else no for answer, _ in PAIRS]


def judge(yes="pass", no="fail"):
    return [yes if answer else no for _, answer in PAIRS]


def frame(**columns):
    return pd.DataFrame(columns)


def labels(**columns):
    return frame(**{"item_id": IDS, "label": human()} | columns)


def verdicts(**columns):
    return frame(**{"item_id": IDS, "verdict": judge()} | columns)


def record(*table, **options):
    return validate(*table, draws=200, **options)


def counts(*table, **options):
    return record(*table, **options)["agreement"]["counts"]


def suggestion(*table, match=None, **options):
    """The options that the refusal says would probably work."""
    with pytest.raises(Unclear, match=match) as refusal:
        record(*table, **options)
    return " ".join(refusal.value.flags)
