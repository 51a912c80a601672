"""What the pages of one pilot share."""

from collections.abc import Sequence

from django.shortcuts import get_object_or_404

from accounts.access import Request
from labelling import importing, items, showing
from validation.models import Round


def find(request: Request, pilot_id: int) -> Round:
    return get_object_or_404(Round.objects.pilots(request.project.pk).select_related("pilot"), pk=pilot_id)


def items_html(round: Round, item_ids: Sequence[int]) -> dict[int, str]:
    """Each item as the desk shows it, but with its candidates under their own names."""
    queue, html = round.queue, {}
    for chunk in items.with_ids(item_ids):
        for item in chunk:
            fields = importing.fields(item, queue.columns)
            html[item.pk] = showing.item_html(queue, fields, range(len(queue.candidates)), named=True)
    return html


def as_lettered(round: Round, shown: Sequence[int]) -> list[str]:
    """The candidates in the order in which someone saw them, since a note may call them A and B."""
    candidates = round.fields.candidates
    return [candidates[place] for place in shown] if len(candidates) > 1 else []
