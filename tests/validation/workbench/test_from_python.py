"""Measuring and suggesting through the API and the client."""

import pytest

from blindcheck import Refused
from tests.needs import ROOT
from tests.scene import BOTH_DATABASES
from tests.test_docs import blocks
from tests.validation.api.test_client import network, project  # noqa: F401
from tests.validation.workbench.bench import first_judge, piloted

pytestmark = BOTH_DATABASES


@pytest.mark.slow
def test_the_manuals_example(scene, project, capsys):  # noqa: F811
    judge = first_judge(scene, piloted(scene))
    (example,) = blocks(ROOT / "docs" / "workbench.md", "python")
    exec(example.replace("judge(7)", f"judge({judge.pk})"), {"project": project})
    assert capsys.readouterr().out == "6 0\n"


def test_a_version_must_be_measured_before_a_suggestion(scene, project):  # noqa: F811
    with pytest.raises(Refused, match="Measure this version"):
        project.judge(scene.judge().pk).suggest()
