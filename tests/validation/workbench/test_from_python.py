"""Measuring and suggesting through the API and the client."""

import pytest

from blindcheck import Refused
from tests.scene import BOTH_DATABASES
from tests.validation.api.test_client import network, project  # noqa: F401

pytestmark = BOTH_DATABASES


def test_a_version_must_be_measured_before_a_suggestion(scene, project):  # noqa: F811
    with pytest.raises(Refused, match="Measure this version"):
        project.judge(scene.judge().pk).suggest()
