from labelling.models.datasets import Dataset, Item
from labelling.models.exposure import Exposure, ExposurePart
from labelling.models.practice import Exercise, Practice
from labelling.models.queues import Annotator, Assignment, Entry, Label, Queue

__all__ = [
    "Annotator",
    "Assignment",
    "Dataset",
    "Entry",
    "Exercise",
    "Exposure",
    "ExposurePart",
    "Item",
    "Label",
    "Practice",
    "Queue",
]
