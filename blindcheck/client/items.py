"""A dataset's items, as annotators would see them."""

from blindcheck.client.resources import Resource


class Item(Resource):
    collection = "items"
    id: str  # type: ignore[assignment]  # Your own id for it.
    number: int
    context: dict[str, str]
    reference: str | None
    candidates: list[str]
    segments: dict[str, str]
