import pytest

from tests.cast import client_of
from tests.validation.api.conftest import Caller


@pytest.fixture
def lead(scene):
    """The lead, at the API."""
    return Caller(scene.lead, scene.cast.project)


@pytest.fixture
def second_lead(scene):
    return Caller(scene.cast.person("second", "lead"), scene.cast.project)


@pytest.fixture
def pages(scene):
    """The lead, in a browser."""
    return client_of(scene.lead)
