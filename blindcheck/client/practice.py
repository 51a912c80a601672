"""Practice on a pilot's settled items. A `Pilot` has these methods."""

from collections.abc import Iterable

from blindcheck.client.resources import Addressed, Listing, Resource, id_of, listing
from blindcheck.client.validations import Member


class Practice(Resource):
    """How one person has done. `id` is theirs, and `matched` counts the agreed answers that they gave, by question."""

    collection = "practice"
    username: str
    size: int
    answered: int
    matched: dict[str, int]


class OffersPractice(Addressed):
    def offer_practice(self, annotators: Iterable[Member | int], *, size: int = 10) -> Listing[Practice]:
        """Each gets up to `size` settled items on their start page. Returns everyone's practice."""
        body = {"annotator_ids": [id_of(each, Member) for each in annotators], "size": size}
        self._connection.write("POST", f"{self._path}/practice", body)
        return self.practice()

    def practice(self) -> Listing[Practice]:
        return listing(Practice, self._connection, f"{self._path}/")

    def withdraw_practice(self, annotator: Member | int) -> None:
        """With its answers."""
        self._connection.write("DELETE", f"{self._path}/practice/{id_of(annotator, Member)}")
