import re

from django.test import Client

from validation.api.urls import urlpatterns


def test_the_reference_has_every_route_and_no_script_or_dead_link(db):
    page = Client().get("/api/").text
    ids = set(re.findall(r' id="(.+?)"', page))
    routes = {pattern.name.replace("-", "_") for pattern in urlpatterns} - {"openapi_json", "openapi_view", "api_root"}
    assert ids > routes > {"gate"}
    assert ids > set(re.findall(r'href="#(.+?)"', page)) > {"Figure"}
    assert not re.search(r'<script|(href|src)="(https?:)?//', page)
    assert Client().get("/api/openapi.json").json()["components"]["securitySchemes"]["Token"]["scheme"] == "bearer"
