"""An admin changes, switches off and deletes endpoints that are in use."""

import html
import re

import pytest

from blindcheck.errors import BadInput, Refused
from judging import actions, batch, queries
from judging.judge_form import JudgeForm
from judging.models import Endpoint, Run
from judging.question_forms import question_of
from tests.cast import client_of
from tests.endpoint import Raw, error, serve
from tests.judging.runs import PAIRWISE, config, endpoint_at, longer, start, values, work

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("quick")]


@pytest.fixture
def server():
    with serve(longer) as running:
        yield running


@pytest.fixture
def endpoint(server):
    return endpoint_at(server, key="sk-the-old-key", headers="X-Team: our-old-team")


@pytest.fixture
def post(cast, endpoint):
    """Sends the endpoint's form as it is, but for the given fields."""
    admin, url = client_of(cast.admin), f"/admin/endpoints/{endpoint.pk}/"
    form = {"provider": "compatible", "base_url": endpoint.base_url, "timeout": 60, "name": endpoint.name}
    return lambda **fields: admin.post(url, form | fields, follow=True)


@pytest.mark.parametrize(
    ("step", "reason"), [("switch-off", "is switched off"), ("forget-key", "has no key"), ("delete", "been deleted")]
)
def test_a_closed_endpoint_gets_no_item_and_is_not_offered(server, endpoint, post, step, reason):
    before = start(endpoint, 1)
    post(do=step)
    after = start(endpoint, 1)
    assert reason in queries.progress(before).pause_reason
    actions.resume_run(before)
    assert reason in work(before).pause_reason
    assert queries.progress(after).pause_kind == "endpoint"
    with pytest.raises(BadInput, match=reason):
        queries.try_judge(config(), Endpoint.objects.get())
    assert (server.calls, list(Endpoint.objects.offered())) == (0, [])


@pytest.mark.parametrize(
    ("step", "cure"),
    [("switch-off", {"do": "switch-on"}), ("forget-key", {"key": "sk-new"}), ("forget-key", {"do": "switch-on"})],
)
def test_its_runs_go_on_once_it_is_open_again(endpoint, post, step, cure):
    run = start(endpoint, 1)
    post(do=step)
    post(**cure)
    assert work(run).finished


def test_a_hosted_provider_is_sent_nothing_without_a_key():
    assert "has no key" in actions.save_endpoint(name="Hosted", provider="openai").why_closed


def test_switching_off_stops_a_batch_that_is_under_way(server, endpoint):
    server.delay, run = 0.03, start(endpoint, 500)
    batch.work(endpoint.pk, wanted=lambda: server.calls < 6 or actions.switch_endpoint(endpoint, on=False) or True)
    assert (queries.progress(run).pause_kind, server.calls < 100) == ("endpoint", True)


def test_deleting_a_used_endpoint_drops_its_secrets_frees_its_name_and_keeps_its_verdicts(server, endpoint, post):
    work(run := start(endpoint, 1))
    post(do="delete")
    endpoint.refresh_from_db()
    assert (endpoint.read_key(), endpoint.read_headers(), values(run)) == ("", {}, ["new"])
    assert not Run.objects.get().judge.imported
    assert post(do="switch-on").status_code == 404
    with pytest.raises(Refused, match="has been deleted"):
        actions.switch_endpoint(endpoint, on=True)
    actions.save_endpoint(name=endpoint.name, base_url=server.url)


def test_an_unused_endpoint_is_deleted_whole(post):
    assert "is deleted" in post(do="delete").text
    assert not Endpoint.objects.exists()


def test_a_corrected_key_resumes_the_runs_that_wait_for_it_and_no_others(server, endpoint, post):
    server.respond = lambda body: longer(body) if "new" in server.headers[-1]["Authorization"] else error(401)
    waiting, paused = start(endpoint, 1), start(endpoint, 1)
    actions.pause_run(paused)
    assert work(waiting).pause_kind == "key"
    post(key="sk-the-new-key")
    assert (work(waiting).finished, queries.progress(paused).state) == (True, "paused")


def test_a_late_refusal_of_the_old_key_pauses_nothing(server, endpoint, post):
    server.respond, run, corrected = lambda body: Raw(401, delay=0.5), start(endpoint, 1), []

    def correct_it():
        if server.calls and not corrected:
            corrected.append(actions.save_endpoint(endpoint=endpoint, name="Ours", base_url=server.url, key="sk-new"))
        return True

    assert (work(run, wanted=correct_it).state, len(corrected)) == ("running", 1)


def test_typed_secrets_outlast_errors_and_are_never_in_the_page(endpoint, post):
    def kept(page):
        assert "the-new" not in page.text
        return dict(re.findall(r'name="(kept_\w+)" value="(.+?)"', page.text))

    first = post(key="sk-the-new-key", headers="X-Team: the-new-team", timeout="")
    second = post(**kept(first), concurrency=0)
    assert Endpoint.objects.get().read_key() == "sk-the-old-key"
    assert "with the key and headers that you typed" in post(**kept(second)).text
    endpoint.refresh_from_db()
    assert (endpoint.read_key(), endpoint.read_headers()) == ("sk-the-new-key", {"x-team": "the-new-team"})


@pytest.mark.parametrize(
    ("fields", "at", "message"),
    [
        ({"concurrency": 0}, "concurrency", "Input should be greater than or equal to 1."),
        ({"base_url": "nowhere"}, "base_url", "It must be an address"),
        ({"base_url": ""}, "base_url", "Give the endpoint's address"),
        ({"api_key_env": "lower"}, "api_key_env", "It must be the name of a variable"),
        ({"base_url": "http://127.0.0.1:9/v1"}, "key", "Enter the key again"),
        ({"base_url": "http://127.0.0.1:9/v1", "key": "sk-new"}, "headers", "Enter the headers again"),
        ({"key": "two words"}, "key", "Copy it again"),
        ({"headers": "sk-pasted-by-mistake"}, "headers", "Line 1"),
        ({"headers": "Host: elsewhere"}, "headers", "set by Blindcheck"),
        ({"headers": "Authorization: Bearer other"}, "__all__", "cannot set that too"),
    ],
)
def test_an_error_stands_at_its_field_in_the_pages_words(post, fields, at, message):
    before, page = Endpoint.objects.values().get(), post(**fields)
    assert list(page.context["form"].errors) == [at]
    assert message in html.unescape(page.text)
    assert ("`" in page.text, "pasted" in page.text, Endpoint.objects.values().get()) == (False, False, before)


def test_the_judge_form_names_settings_by_their_labels(endpoint):
    question = question_of("pairwise", PAIRWISE["fields"])

    def errors(**fields):
        given = {"model": "any", "endpoint": endpoint.pk} | fields
        return JudgeForm(given, mode="pairwise", columns=PAIRWISE["fields"], questions={0: question}).errors

    assert list(errors(max_tokens=0, top_p=2)) == ["top_p", "max_tokens"]
    assert errors(draws=2)["__all__"][0].startswith("“Draws” above 1 needs a “Temperature” above 0")
