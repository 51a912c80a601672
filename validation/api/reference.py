"""The reference page, made on the server from the OpenAPI schema, so that it needs no script."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from ninja.openapi.docs import DocsBase

Schema = Mapping[str, Any]


class Row(NamedTuple):
    name: str
    type: str
    required: bool
    text: str


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: Any, **kwargs: Any) -> HttpResponse:
        schema = api.get_openapi_schema()
        known: dict[str, Schema] = schema["components"]["schemas"]
        sections: dict[str, list[dict[str, Any]]] = {}
        for path, methods in schema["paths"].items():
            for method, operation in methods.items():
                sections.setdefault(operation["tags"][0], []).append(_operation(method, path, operation, known))
        # Bodies and the query of a list are shown with their routes.
        bodies = [
            operation.get("requestBody") for methods in schema["paths"].values() for operation in methods.values()
        ]
        shown = {"Input", *re.findall(r"#/components/schemas/(\w+)", str(bodies))}
        objects = [
            {"name": name, "text": _prose(each.get("description", "")), "rows": list(_rows(each))}
            for name, each in sorted(known.items())
            if name not in shown and not _is_page(each)
        ]
        context = {"sections": sections.items(), "objects": objects, "origin": request.build_absolute_uri("/api")}
        return render(request, "api/reference.html", context)


def _operation(method: str, path: str, operation: Schema, known: Mapping[str, Schema]) -> dict[str, Any]:
    def opened(schema: Schema) -> Schema:
        return known[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    inputs: list[tuple[str, Schema]] = []
    if query := [each for each in operation["parameters"] if each["in"] == "query"]:
        required = [each["name"] for each in query if each["required"]]
        inputs.append(("Query", {"properties": {each["name"]: each["schema"] for each in query}, "required": required}))
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        inputs.append(("JSON body" if media_type == "application/json" else "Form upload", opened(content["schema"])))

    status, response = next(iter(operation["responses"].items()))
    content = response.get("content", {})
    if (answer := content.get("application/json", {}).get("schema")) is None:
        returns = " or ".join(content) or "no body"
    elif _is_page(opened(answer)):
        returns = format_html("a page of {}", _type(opened(answer)["properties"]["items"]["items"]))
    else:
        returns = _type(answer)
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path.split("/")[2:],
        "summary": operation["summary"],
        "text": _prose(operation["description"]) if operation["description"] != operation["summary"] else "",
        "roles": " or ".join(operation["x-roles"]) or "any token",
        "inputs": [(title, list(_rows(schema))) for title, schema in inputs],
        "status": status,
        "returns": returns,
    }


def _is_page(schema: Schema) -> bool:
    return set(schema.get("properties", ())) == {"items", "count"}


def _rows(schema: Schema) -> Iterator[Row]:
    required = schema.get("required", ())
    for name, field in sorted(schema.get("properties", {}).items(), key=lambda pair: pair[0] not in required):
        text = field.get("description", "")
        if field.get("default"):
            text += f" By default, `{field['default']}`."
        yield Row(name, _type(field), name in required, _prose(text))


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return format_html('<a href="#{0}">{0}</a>', schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return format_html_join(" or ", "{}", ([_type(each)] for each in schema["anyOf"]))
    if "enum" in schema:
        return format_html_join(" | ", "<code>{}</code>", ([each] for each in schema["enum"]))
    if schema.get("type") == "array":
        return format_html("list of {}", _type(schema["items"]))
    return {"binary": "file", "date-time": "time"}.get(schema.get("format", "")) or schema.get("type", "any")


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub("`(.+?)`", r"<code>\1</code>", escape(text)))
