"""Images that an item holds within itself. One that it only links to is never fetched."""

import re
from typing import Any

MAX_IMAGES = 100

# The data must start as that of a PNG, JPEG, GIF or WebP file does. SVG is a document, and stays text.
_IMAGE = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,(?:iVBORw0KGg|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/]+={0,2}")


def taken_from(text: str) -> tuple[str, str]:
    """The text with a short note in place of each image's data, and the images as HTML to put after it."""
    if "data:image/" not in text:
        return text, ""
    if _IMAGE.fullmatch(text):
        return "", _tag(text, "Image")
    tags: list[str] = []

    def note(image: re.Match[str]) -> str:
        tags.append(_tag(image.group(), f"Image {len(tags) + 1}"))
        return f"⟨image {len(tags)}⟩"

    return _IMAGE.sub(note, text, MAX_IMAGES), "".join(tags)


def taken_from_part(part: dict[str, Any]) -> str:
    """Moves the image out of a message's part, in OpenAI's, Anthropic's or Gemini's form. Empty if it has none."""
    for key in ("image_url", "image", "source", "inline_data", "inlineData"):
        value = part.get(key)
        rest = dict(value) if isinstance(value, dict) else {"url": value}
        address = rest.pop("url", None)
        if address is None and "data" in rest:
            media_type = rest.pop("media_type", None) or rest.pop("mime_type", None) or rest.pop("mimeType", None)
            address = f"data:{media_type};base64,{rest.pop('data')}"
        if isinstance(address, str) and _IMAGE.fullmatch(address):
            part[key] = {name: each for name, each in rest.items() if (name, each) != ("type", "base64")} or None
            return _tag(address, "Image")
    return ""


def _tag(address: str, name: str) -> str:
    return f'<img src="{address}" alt="{name}">'
