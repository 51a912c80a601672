"""Rounds and what comes of them. Fields ending in `_id` with no foreign key point into the main database."""

from blindcheck.design import random_seed  # The released migration names it here.
from validation.models.comparisons import Comparison, Pair, PairCheck, PairVerdicts, Unmatched
from validation.models.decisions import GoldDecision
from validation.models.imports import LabelImport
from validation.models.jobs import Job
from validation.models.openings import OpenedItem, Opening
from validation.models.pilots import NoteTag, Pilot, Revision
from validation.models.records import Check, Movement, Reading, Recheck, Record, Scoring
from validation.models.rounds import Entrant, Event, Round, Wording
from validation.models.samples import Sampled, Segment, Stratum
from validation.models.watches import Period, Point, Watch
from validation.models.webhook import Delivery, Webhook
from validation.models.workbench import Measure, Suggestion

__all__ = [
    "Check",
    "Comparison",
    "Delivery",
    "Entrant",
    "Event",
    "GoldDecision",
    "Job",
    "LabelImport",
    "Measure",
    "Movement",
    "NoteTag",
    "OpenedItem",
    "Opening",
    "Pair",
    "PairCheck",
    "PairVerdicts",
    "Period",
    "Pilot",
    "Point",
    "Reading",
    "Recheck",
    "Record",
    "Revision",
    "Round",
    "Sampled",
    "Scoring",
    "Segment",
    "Stratum",
    "Suggestion",
    "Unmatched",
    "Watch",
    "Webhook",
    "Wording",
    "random_seed",
]
