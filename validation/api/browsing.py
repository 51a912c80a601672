"""A dataset's items, with no more of them than annotators would see."""

from typing import Any

from ninja import Field, Query

from accounts.access import LEADS, Request
from labelling import search
from validation.api.answers import Answer
from validation.api.projects import DATASET, find_dataset
from validation.api.routes import Routes, Window
from validation.browsing import BlindDataset

routes = Routes(tags=["Datasets"])

PAGE_CHARACTERS = 8_000_000


class Search(Window.Input):
    search: str = Field("", description='Words and "phrases", in any letter case. An item must hold them all.')


class Item(Answer):
    number: int = Field(description="Its row in the file, from 1.")
    id: str
    context: dict[str, str] = Field(description="By column.")
    reference: str | None
    candidates: list[str] = Field(description="Shuffled for each item, and without their columns' names.")
    segments: dict[str, str] = Field(description="By column.")


class Items(Answer):
    items: list[Item]
    count: int = Field(description="Of all that match.")
    hidden_columns: list[str] = Field(description="Those that are neither given nor searched.")


@routes.route("GET", f"{DATASET}/items", LEADS, Items)
def list_items(request: Request, project_id: int, dataset_id: int, asked: Query[Search]) -> dict[str, Any]:
    """A dataset's items, or those that match a search, in the file's order

    They have the columns that annotators get in the newest round on the dataset, or else a guess at those, and so no
    verdict or label. A page of very long items holds fewer than `limit`.
    """
    blind = BlindDataset(find_dataset(request, dataset_id), request.user)
    positions = blind.positions(search.terms_of(asked.search))
    page, characters = [], 0
    for item in blind.read(positions[asked.offset : asked.offset + asked.limit]):
        page.append(item)
        characters += sum(map(len, item.texts))
        if characters > PAGE_CHARACTERS:
            break
    return {"items": page, "count": len(positions), "hidden_columns": blind.hidden_columns}
