"""A judge is never edited. A change makes its next version."""

from collections.abc import Mapping

from django.db import transaction

from accounts import audit
from accounts.models import User
from blindcheck.combine import Verdict
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import JudgeConfig
from judging import actions as judging
from judging import queries
from judging.models import DATABASE, Endpoint, Judge
from labelling import exposure
from labelling.exposure import Fingerprint
from validation.models import Sampled
from validation.rounds import events
from validation.rules.history import Act


def families(project_id: int | None) -> list[list[Judge]]:
    """Each judge's versions, oldest first."""
    found: list[list[Judge]] = []
    family_of: dict[int | None, list[Judge]] = {}
    for judge in Judge.objects.filter(project_id=project_id).select_related("endpoint").order_by("pk"):
        if judge.parent_id not in family_of:
            found.append([])
        family_of[judge.pk] = family_of.get(judge.parent_id, found[-1])
        family_of[judge.pk].append(judge)
    return found


def family(judge: Judge) -> list[Judge]:
    return next(versions for versions in families(judge.project_id) if judge in versions)


def titles(project_id: int | None) -> dict[int, str]:
    """A name for each version that no other in the project has, by its id."""
    names: dict[int, str] = {}
    for versions in families(project_id):
        for number, judge in enumerate(versions, 1):
            title = judge.name if number == 1 else f"{judge.name}, version {number}"
            names[judge.pk] = f"{title} (#{judge.pk})" if title in names.values() else title
    return names


def examples(config: JudgeConfig) -> list[Fingerprint]:
    """The items that its prompt shows with their answers. It cannot be tested on those."""
    return [Fingerprint.of_fields(example.texts, config.fields.candidates) for example in config.examples]


def create(
    *, actor: User, project_id: int, name: str, config: JudgeConfig, endpoint: Endpoint, after: Judge | None = None
) -> Judge:
    """A new judge or, with `after`, the next version of that one."""
    with transaction.atomic(DATABASE):
        parent = family(after)[-1] if after else None
        if parent and (parent.hash, parent.endpoint, parent.name) == (config.hash, endpoint, name):
            return parent
        judge = judging.create_judge(project_id=project_id, name=name, config=config, endpoint=endpoint, parent=parent)
        events.add_for_judge(judge, Act.JUDGE_SAVED, actor)
        audit.log(actor, project_id, "changed the judge" if parent else "created the judge", name)
    return judge


def try_out(
    *, actor: User, config: JudgeConfig, endpoint: Endpoint, fields: Mapping[str, str] | None
) -> dict[str, Verdict]:
    """Live, on a made-up item or a typed one. The typed one is never later given to this person to label."""
    if fields is not None:
        if not any(fields[column].strip() for column in config.fields.candidates):
            raise BadInput("Type the text to judge, or clear every box to use a made-up item.")
        typed = Fingerprint.of_fields(fields, config.fields.candidates)
        project_ids = list(actor.memberships.values_list("project", flat=True))
        sampled = Sampled.objects.filter(candidates=typed.candidates, round__project_id__in=project_ids)
        if typed in exposure.Fingerprints(sampled.values_list("candidates", "context")):
            raise Refused("This item is in a validation's sample, so the judge cannot be tried on it. Make one up.")
        exposure.expose(actor, [typed])
    return queries.try_questions(config, endpoint, fields)
