"""A server's API, from Python. It sends what it is given and reports what comes back; the rules are the server's.

client       the server as a whole: who you are, your projects, the gate
projects     what a project holds, and how each thing is added
pilots, validations, records, scorings, comparisons, watches, imports, datasets, judges, gate:
             a class for each thing, and a method for each route
resources    what those classes share
uploads      DataFrames and judges, as the server takes them
waiting      asking until something is done, with a progress bar
connection   HTTP: the token, retries, pages and errors
"""

from blindcheck.client.client import Client
from blindcheck.client.comparisons import StoredComparison
from blindcheck.client.connection import Unreachable
from blindcheck.client.datasets import Dataset
from blindcheck.client.imports import LabelImport
from blindcheck.client.judges import Endpoint, Judge
from blindcheck.client.pilots import Pilot
from blindcheck.client.projects import Project
from blindcheck.client.records import StoredRecord
from blindcheck.client.resources import Listing
from blindcheck.client.scorings import Scoring
from blindcheck.client.validations import Member, Validation
from blindcheck.client.watches import Period, Watch
from blindcheck.client.workbench import Suggestion

__all__ = [
    "Client",
    "Dataset",
    "Endpoint",
    "Judge",
    "LabelImport",
    "Listing",
    "Member",
    "Period",
    "Pilot",
    "Project",
    "Scoring",
    "StoredComparison",
    "StoredRecord",
    "Suggestion",
    "Unreachable",
    "Validation",
    "Watch",
]
