from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from labelling.models import Dataset, Queue
from tests.cast import client_of
from tests.labelling.test_desk import make_queue


@pytest.mark.parametrize("page", ["/", "/label/{}/mine/"])
def test_a_queue_with_no_name_goes_by_its_rubric(cast, page):
    queue = make_queue(cast)
    Queue.objects.update(name="", questions=[{"rubric": "Is the\nanswer right?", "classes": ["pass", "fail"]}])
    assert ">Is the answer right?<" in client_of(cast.annotator).get(page.format(queue.pk)).text


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("gpt_vs_claude", "gpt_vs_claude", ""),
        ("gpt_vs_claude", "gpt_vs_claude (copy) (confirmation) (spot check)", ""),
        ("gpt (copy)", "gpt (copy)", ""),
        ("long" * 60, "long" * 45 + " (copy)", ""),
        ("gpt_vs_claude", "March (copy)", "March (copy)"),
    ],
)
def test_the_upgrade_takes_a_files_name_off_a_queue(cast, file, before, after):
    make_queue(cast)
    Dataset.objects.update(name=file)
    Queue.objects.update(name=before)
    migration = import_module("labelling.migrations.0002_queue_names_and_cancelling")
    migration.forget_file_names(apps, SimpleNamespace(connection=connection))
    assert Queue.objects.get().name == after
