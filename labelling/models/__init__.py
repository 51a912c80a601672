from labelling.models.datasets import Dataset, Item
from labelling.models.exposure import Exposure
from labelling.models.queues import Annotator, Assignment, Entry, Label, Queue

__all__ = ["Annotator", "Assignment", "Dataset", "Entry", "Exposure", "Item", "Label", "Queue"]
