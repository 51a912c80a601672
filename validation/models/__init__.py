"""Rounds and what comes of them. Fields ending in `_id` with no foreign key point into the main database."""

from blindcheck.design import random_seed  # The released migration names it here.
from validation.models.imports import LabelImport
from validation.models.jobs import Job
from validation.models.openings import OpenedItem, Opening
from validation.models.records import Check, Movement, Reading, Recheck, Record, Scoring
from validation.models.rounds import Entrant, Event, Round, Wording
from validation.models.samples import Sampled, Segment, Stratum
from validation.models.webhook import Delivery, Webhook

__all__ = [
    "Check",
    "Delivery",
    "Entrant",
    "Event",
    "Job",
    "LabelImport",
    "Movement",
    "OpenedItem",
    "Opening",
    "Reading",
    "Recheck",
    "Record",
    "Round",
    "Sampled",
    "Scoring",
    "Segment",
    "Stratum",
    "Webhook",
    "Wording",
    "random_seed",
]
