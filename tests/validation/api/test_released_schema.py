"""A program that was written against the first release's OpenAPI schema still fits today's."""

import json
import os
import subprocess
import sys

import pytest
from ninja.openapi.schema import OpenAPISchema

from tests.upgrade.released import release_files
from validation.api.urls import api

PRINT_SCHEMA = """
import json, django
django.setup()
from validation.api.urls import api
print(json.dumps(api.get_openapi_schema()))
"""
BOUNDS = {"minimum": max, "minLength": max, "minItems": max, "maximum": min, "maxLength": min, "maxItems": min}
# Only a request that the release would have refused leads to these: several questions, or several columns.
KNOWN = {
    "Headlines can now be another object",
    "PassRates can now be another object",
    "SpotResults can now be another object",
    "Validation.group_by can now be another array",
}


@pytest.fixture(scope="module")
def released_schema(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with release_files() as files:
        files.extractall(folder, filter="data")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BLINDCHECK_")}
    environment |= {"PYTHONPATH": str(folder), "DJANGO_SETTINGS_MODULE": "blindcheck.settings"}
    environment["BLINDCHECK_DATA_DIR"] = str(folder / "state")
    return json.loads(subprocess.check_output([sys.executable, "-P", "-c", PRINT_SCHEMA], env=environment))


class Comparison:
    """What was sent must still be taken. What was answered must still be there, and be of no new kind."""

    def __init__(self, old, new):
        self.old, self.new = old, new

    def differences(self):
        for path, methods in self.old["paths"].items():
            for method, old in methods.items():
                where = old["operationId"]
                new = self.new["paths"].get(path, {}).get(method)
                if new is None:
                    yield f"{method.upper()} {path} is gone"
                    continue
                if set(old["x-roles"]) - set(new["x-roles"]) or (new["x-roles"] and not old["x-roles"]):
                    yield f"{where} is for fewer roles"
                before, after = self.parts(old), self.parts(new)
                for part, schema in before.items():
                    if part in after:
                        yield from self.compare(schema, after[part], f"{where} {part}", sent=not part[0].isdigit())
                    else:
                        yield f"{where} {part} is gone"

    @staticmethod
    def parts(operation):
        parameters = operation["parameters"]
        required = [each["name"] for each in parameters if each["required"]]
        fields = {each["name"]: each["schema"] for each in parameters}
        parts = {"parameters": {"type": "object", "properties": fields, "required": required}}
        for name, message in {"body": operation.get("requestBody", {}), **operation["responses"]}.items():
            for media_type, content in message.get("content", {"": {}}).items():
                parts[f"{name} {media_type}"] = content.get("schema", {})
        return parts

    def kinds(self, schema, whole):
        if "$ref" in schema:
            return self.kinds(whole["components"]["schemas"][schema["$ref"].rpartition("/")[2]], whole)
        return [kind for each in schema["anyOf"] for kind in self.kinds(each, whole)] if "anyOf" in schema else [schema]

    def compare(self, old, new, where, sent):
        olds, news = self.kinds(old, self.old), self.kinds(new, self.new)
        if sent and old.get("default") not in (None, new.get("default")):
            yield f"{where} has another default"
        for before in olds:
            same = [after for after in news if after.get("type") == before.get("type")]
            if same:
                yield from self.compare_kind(before, same[0], where, sent)
            elif sent:
                yield f"{where} no longer takes {before.get('type')}"
        unmatched = [before.get("type") for before in olds]
        for after in [] if sent else news:
            if after.get("type") in unmatched:
                unmatched.remove(after.get("type"))
            else:
                yield f"{after.get('title') or where} can now be another {after.get('type')}"

    def compare_kind(self, old, new, where, sent):
        narrow, wide = (old, new) if sent else (new, old)
        if "enum" in wide and (extra := set(narrow.get("enum", ["anything"])) - set(wide["enum"])):
            yield f"{where} {'no longer takes' if sent else 'can now be'} {sorted(extra)}"
        for bound, tighter in BOUNDS.items():  # The release enforced more bounds than its schema stated.
            if sent and bound in new and bound in old and tighter(old[bound], new[bound]) != old[bound]:
                yield f"{where} has the {bound} {new[bound]}"
        for inner in ("items", "additionalProperties"):
            if isinstance(old.get(inner), dict) and isinstance(new.get(inner), dict):
                yield from self.compare(old[inner], new[inner], where, sent)
        owner = old.get("title", where)
        for name in set(wide.get("required", ())) - set(narrow.get("required", ())):
            if sent or name in new["properties"]:
                yield f"{owner}.{name} is {'now' if sent else 'no longer'} required"
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.compare(field, new["properties"][name], f"{owner}.{name}", sent)
            else:
                yield f"{owner}.{name} is gone"


def test_every_released_route_and_field_is_there_with_a_type_that_fits(released_schema):
    today = json.loads(json.dumps(api.get_openapi_schema()))
    assert set(Comparison(released_schema, today).differences()) == KNOWN


def test_the_comparison_sees_a_lost_route_a_lost_field_and_a_changed_type(released_schema):
    changed = json.loads(json.dumps(released_schema))
    del changed["paths"]["/api/gate"], changed["components"]["schemas"]["Dataset"]["properties"]["size"]
    changed["components"]["schemas"]["Me"]["properties"]["id"] = {"type": "string"}
    changed["components"]["schemas"]["NewJudge"]["required"].append("name")
    assert set(Comparison(released_schema, changed).differences()) == {
        "POST /api/gate is gone",
        "Dataset.size is gone",
        "Me.id can now be another string",
        "NewJudge.name is now required",
    }


def test_no_two_shapes_have_one_name(monkeypatch):
    """The schema keeps one shape for each class name, and would describe the other wrongly."""
    fields = {}

    def note(schema, definitions):
        for name, shape in definitions.items():
            fields.setdefault(name, set()).add(frozenset(shape.get("properties", ())))

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", note)
    OpenAPISchema(api, "/api/")
    assert "Dataset" in fields
    assert [name for name, shapes in fields.items() if len(shapes) > 1] == []
