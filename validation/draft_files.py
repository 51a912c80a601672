"""A file that is uploaded for a draft is deleted when the draft lets go of it, unless something else uses it.

Once the draft is registered, the file is a dataset like any other.
"""

from accounts.models import User
from labelling.models import Dataset
from validation import dataset_uses, deleting
from validation.models import Round
from validation.rounds import drafts


def tie(dataset: Dataset, draft: Round) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(uploaded_for=draft.queue_id)


def goes_with(draft: Round) -> bool:
    """Whether the draft's file would be deleted if the draft were."""
    if draft.dataset.uploaded_for != draft.queue_id:
        return False
    return len(dataset_uses.uses_of(draft.dataset).described()) == 1


def discard(*, actor: User, draft: Round) -> None:
    deleting.delete_round(actor=actor, round=draft)
    _let_go(actor, draft)


def replace(*, actor: User, draft: Round, dataset: Dataset) -> None:
    drafts.set_dataset(draft, dataset)
    _let_go(actor, draft)


def delete_if_unused(*, actor: User, dataset: Dataset) -> None:
    if not dataset_uses.uses_of(dataset).described():
        deleting.delete_dataset(actor=actor, dataset=dataset, shown="")  # It is refused if a use has come since.


def _let_go(actor: User, draft: Round) -> None:
    """There may be several, since a large file is stored before the draft can say whether it fits."""
    for dataset in Dataset.objects.filter(project=draft.project_id, uploaded_for=draft.queue_id):
        delete_if_unused(actor=actor, dataset=dataset)
