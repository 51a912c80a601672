import re
from collections import Counter

from django.test import Client
from pydantic import BaseModel

from validation.api.urls import urlpatterns


def test_the_reference_has_every_route_and_no_script_or_dead_link(db):
    page = Client().get("/api/").text
    ids = set(re.findall(r' id="(.+?)"', page))
    routes = {pattern.name.replace("-", "_") for pattern in urlpatterns} - {"openapi_json", "openapi_view", "api_root"}
    assert ids > routes > {"gate"}
    assert ids > set(re.findall(r'href="#(.+?)"', page)) > {"Figure"}
    assert not re.search(r'<script|(href|src)="(https?:)?//', page)
    assert Client().get("/api/openapi.json").json()["components"]["securitySchemes"]["Token"]["scheme"] == "bearer"


def subclasses(parent):
    return {each for child in parent.__subclasses__() for each in (child, *subclasses(child))}


def test_no_two_shapes_share_a_name():
    """The schema keeps them by name, so one would stand for both."""
    names = Counter(each.__name__ for each in subclasses(BaseModel) if each.__module__.startswith("validation.api"))
    assert len(names) > 50
    assert [name for name, count in names.items() if count > 1] == []
