"""A code judge's next version takes over the labels of an earlier one, from the Runners page."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from blindcheck.judges import parse_config, to_toml
from judging.code import offers
from judging.models import Judge, Run
from tests.cast import client_of
from tests.scene import BOTH_DATABASES, JUDGE
from validation.rounds import registration, versions

pytestmark = BOTH_DATABASES


def code(digit):
    settings = {name: value for name, value in JUDGE.items() if name != "model"}
    return parse_config(settings | {"code": {"function": "own:judge", "digests": {"own.py": digit * 64}}})


def add(scene, digit):
    """The page that follows."""
    upload = SimpleUploadedFile("described.toml", to_toml(code(digit)).encode())
    url = reverse("runners", args=[scene.cast.project.pk])
    return client_of(scene.lead).post(url, {"do": "add", "judge": upload}, follow=True)


def take_the_offer(scene, page):
    ((_, use),) = page.context["uses"]
    posted = {"do": "use", "judge": use.judge.pk, "validation": use.round.pk}
    posted |= {"replaces": use.replaces.pk} if use.replaces else {}
    assert client_of(scene.lead).post(page.request["PATH_INFO"], posted).url == use.round.get_absolute_url()
    assert not client_of(scene.lead).get(page.request["PATH_INFO"]).context["uses"]
    return [entrant.judge.hash for entrant in use.round.entrants.all()]


def test_it_replaces_a_version_that_has_never_answered(scene):
    add(scene, "0")
    registration.register(actor=scene.lead, draft=scene.draft(judges=[Judge.objects.get()]))
    page = add(scene, "1")
    assert "Replace the earlier version" in page.text
    assert take_the_offer(scene, page) == [code("1").hash]


def test_it_is_measured_on_the_labels_of_a_recorded_version(scene):
    earlier = scene.record(judges=[scene.judge()]).entrant.judge
    versions.create(
        actor=scene.lead,
        project_id=earlier.project_id,
        name=earlier.name,
        config=code("0"),
        endpoint=offers.endpoint_for(earlier.project_id, code("0")),
        after=earlier,
    )
    page = add(scene, "1")
    assert "so they can certify it" in page.text
    assert take_the_offer(scene, page) == [earlier.hash, code("1").hash]


def test_it_replaces_a_version_that_broke_part_way(scene):
    add(scene, "0")
    round = scene.draft(judges=[Judge.objects.get()])
    registration.register(actor=scene.lead, draft=round)
    Run.objects.update(calls_done=100, calls_total=175, rate=3)
    page = client_of(scene.lead).get(round.get_absolute_url()).text
    assert "add its next version" in page and "s left" not in page
    assert take_the_offer(scene, add(scene, "1")) == [code("1").hash]
