"""The client against the real routes. Its requests go to Django in this process, and a pause lets the worker run."""

import json
import logging
from contextlib import suppress
from types import SimpleNamespace

import httpx2
import numpy as np
import pandas as pd
import pytest
from django import test
from django.urls import resolve

import blindcheck
from accounts import links
from blindcheck import BadInput, Refused, client, design
from blindcheck.client import connection, waiting
from blindcheck.judges import load_judge_file, parse_config
from blindcheck.records.verify import load, verify
from judging.actions import save_endpoint
from judging.code.offers import NO_RUNNER
from judging.models import Judge, Run
from labelling import importing
from labelling.models import Dataset
from tests.scene import BOTH_DATABASES, JUDGE, items
from tests.validation.pilots.practising import every_practice_call
from tests.validation.pilots.writes import every_pilot_call
from validation.api.urls import api
from validation.models import Round
from validation.rounds import reconciler

pytestmark = BOTH_DATABASES


@pytest.fixture
def network(scene, monkeypatch):
    """`routes` are those that were reached. The answers to the next `to_lose` requests never arrive."""
    network = SimpleNamespace(routes=set(), to_lose=0, meanwhile=scene.work)
    django = test.Client()

    def handle(transport, request):
        path, headers = request.url.raw_path.decode(), dict(request.headers)
        kind = headers.pop("content-type", "")
        response = django.generic(request.method, path, request.read(), kind, headers=headers)
        network.routes.add((request.method, resolve(request.url.path).route))
        if network.to_lose:
            network.to_lose -= 1
            raise httpx2.ReadError("Connection reset by peer")
        return httpx2.Response(response.status_code, headers=dict(response.headers), content=response.getvalue())

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", handle)
    monkeypatch.setattr(connection, "PAUSES", (0, 0))
    clock = SimpleNamespace(monotonic=waiting.time.monotonic, sleep=lambda seconds: network.meanwhile())
    monkeypatch.setattr(waiting, "time", clock)
    return network


def client_of(user):
    return blindcheck.Client("http://testserver", links.create_token(actor=user, name="test"))


@pytest.fixture
def project(scene, network):
    return client_of(scene.lead).project()


@pytest.fixture
def start(scene, project):
    def start(rows=None, judge=JUDGE, **choices):
        choices = {"annotator_ids": [scene.cast.annotator.pk], "seed": 1} | choices
        return project.validate(pd.DataFrame(rows or items(300)), judge, **choices)

    return start


@pytest.fixture
def labelled(scene, network):
    """Someone labels, with simulated labels, whenever the client pauses."""

    def meanwhile():
        scene.work()
        for round in Round.objects.filter(state="running"):
            scene.finish(round)

    network.meanwhile = meanwhile


def verdicts_of(rows):
    return [
        {"item_id": row["id"], "order": order, "draw": 0, "verdict": row["truth"]} for row in rows for order in (1, 2)
    ]


def table(count):
    """Simulated labels, and a judge that errs on one item in ten."""
    return pd.DataFrame({"id": n, "human": n % 2 == 0, "judge": (n % 2 == 0) == (n % 10 != 3)} for n in range(count))


def test_the_client_reaches_every_route_but_the_runners_own(scene, network, project, start, labelled):
    lead, rows = client_of(scene.lead), items(30, start=5000)
    validation = start()
    record = validation.wait(60)
    judge, dataset = project.judge(record.judge_id), project.upload(rows)
    other = judge.new_version(JUDGE | {"model": "another"})
    draft = validation.copy()
    scoring = project.score(dataset, record)
    imported = project.import_labels(table(20))
    compared = project.compare(dataset, judge=judge, annotators=[])
    watch = project.start_watch(record)
    period = watch.push(items(20, start=7000))
    calls = [
        *(project.watches, watch.refresh, watch.periods, period.refresh, period.remove, watch.change, watch.delete),
        *(lead.me, project.members, project.datasets, project.validations, project.records, project.scorings),
        *(project.label_imports, project.create_runner_token, dataset.refresh, scoring.refresh),
        lambda: project.invite("newcomer", "annotator"),
        lambda: project.gate(judge),
        lambda: dataset.items("question"),
        lambda: lead.status(record.download()),
        lambda: project.upload(items(3, start=6000)).set_id_column("question").delete(),
        lambda: project.upload(items(3)).add_verdicts(
            dataset.import_judge(JUDGE, verdicts_of(rows)), verdicts_of(items(3))
        ),
        lambda: project.steer_run(scoring.run["run_id"], "resume", caps=design.Caps(calls=100)),
        lambda: scoring.spot_check(30, [scene.cast.annotator.pk]),
        scoring.disagreements,
        *(scoring.scores, scoring.cancel, record.start_recheck, record.cancel_recheck, record.confirm, record.delete),
        lambda: draft.change(name="Again"),
        *(draft.plan, draft.register, draft.pause, draft.resume, draft.carry_on, draft.extend),
        lambda: draft.add_items(dataset),
        lambda: draft.set_annotators([scene.cast.annotators[1].pk]),
        lambda: draft.replace(judge, other),
        lambda: validation.measure(other),
        lambda: validation.leave_out(other),
        *(draft.unseal, draft.cancel, draft.delete, validation.open, validation.labels),
        *(judge.measure, lambda: judge.suggest().dismiss().refresh()),
        *(imported.confirm, imported.delete),
        lambda: compared.add_verdicts(verdicts_of(rows)),
        *(project.comparisons, compared.unmatched, compared.regressions, compared.rows),
        lambda: compared.label_more([scene.cast.annotator.pk]),
        lambda: compared.set_annotators([]),
        *(compared.stop, compared.delete),
        *every_pilot_call(scene, project),
        *every_practice_call(scene, project),
    ]
    for call in calls:
        with suppress(Refused):  # The server has then read the request. One that it cannot read is a BadInput.
            call()
    offered = {
        (method.upper(), resolve(path.format_map(Ones())).route)
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method in methods
        if not path.startswith("/api/runner/")
    }
    assert offered - network.routes == set()


class Ones(dict):
    def __missing__(self, name):
        return 1


@pytest.mark.parametrize("name", sorted(set(client.__all__) - {"Client", "Listing", "Unreachable"}))
def test_each_declared_field_is_one_that_the_server_sends(name):
    schema_name = {"StoredRecord": "Record", "StoredComparison": "Comparison", "LabelImport": "ImportedLabels"}.get(
        name, name
    )
    sent = api.get_openapi_schema()["components"]["schemas"][schema_name]["properties"]
    kind = getattr(client, name)
    assert set(kind.__annotations__) <= set(sent)
    assert not [field for field in sent if hasattr(kind, field)], "a method hides a field"
    if "state" in sent:
        assert list(kind.__annotations__["state"].__args__) == sent["state"]["enum"]


def test_a_dataframe_goes_to_a_record_scores_and_a_recheck(scene, project, start, labelled, tmp_path, capsys):
    validation = start()
    record = validation.wait(60)
    assert (validation.state, record.id) == ("recorded", validation.record_ids[-1])
    assert verify(load(record.save(tmp_path / "record.json")), parse_config(JUDGE).canonical()).holds
    assert record.download()["kappa"] == record.summary["kappa"]
    assert len(record.rows()) >= record.summary["n"]
    assert (project.gate(JUDGE).exit_code, project.gate(JUDGE | {"model": "another"}).result) == (0, "no_record")
    assert project.records().to_frame()["headline.result"][0] == "met"

    scoring = project.score(items(60, start=1000), record)
    assert scoring.wait(60)["n"] == 60
    scoring.spot_check(30, [scene.cast.annotator.pk])
    assert scoring.wait_for_spot_check(60)["n"] >= 30  # Labels that are given before it closes count too.
    assert list(scoring.scores()["id"]) == [row["id"] for row in items(60, start=1000)]
    record.start_recheck()
    assert record.wait_for_recheck(60)["moved"] is False

    again = blindcheck.validate(labels=validation.labels(), verdicts=validation.verdicts(), judge=JUDGE)
    assert again["n"] == len(validation.labels()) >= record.summary["n"]
    assert len(pd.read_csv(validation.export("labels", tmp_path / "labels.csv"))) == len(validation.labels())
    assert capsys.readouterr() == ("", "")


def test_waiting_gives_the_last_record_of_the_first_judge_or_of_the_one_named(project, start, labelled):
    choices = {"criteria": {"min_kappa": 0.93}, "stop": "at each record"}
    validation = start(items(500), [JUDGE, JUDGE | {"model": "another"}], **choices)
    first = validation.wait(60)
    last = validation.extend().wait(60)
    assert (last.judge_id, last.summary["n"] > first.summary["n"]) == (validation.judge_ids[0], True)
    later = project.add_judge(JUDGE | {"model": "a third"})
    assert validation.measure(later).wait(60, judge=later).judge_id == later.id


def test_a_validation_goes_on_until_clear_unless_told_otherwise(start, lead):
    validation = start(draft=True)
    assert validation.stop == "when clear"
    assert start(draft=True, design=design.Choices(min_per_class=60)).stop == "when clear"
    assert start(draft=True, design=design.Choices(stop="at each record")).stop == "at each record"
    raw = {"dataset_id": validation.dataset_ids[0], "judge_ids": validation.judge_ids, "draft": True}
    assert lead("post", "validations", raw)["stop"] == "at each record"


def test_a_change_sends_only_what_was_set(start):
    draft = start(draft=True, name="Kept", min_per_class=np.int64(70))
    draft.change(design.Choices(criteria=design.Criteria(min_kappa=0.5)))
    assert (draft.name, draft.seed, draft.min_per_class, draft.criteria["min_kappa"]) == ("Kept", 1, 70, 0.5)


def test_a_script_that_is_run_again_adds_no_second_dataset_or_judge(project, start):
    start(draft=True), start(draft=True)
    assert (len(project.datasets()), len(project.judges())) == (1, 1)


def test_errors_are_in_the_servers_words(scene, project, start):
    with pytest.raises(BadInput, match=r"`criteria\.min_kapa`"):
        start(criteria={"min_kapa": 0.6})
    with pytest.raises(BadInput, match="This project has no record with that id"):
        project.record(999_999)
    with pytest.raises(Refused, match="hidden until the record is built"):
        start().verdicts()
    with pytest.raises(Refused, match="lead"):
        client_of(scene.cast.reviewer).project().datasets()


@pytest.mark.parametrize("rows", [None, pd.Series(["a"]), {"a": [1]}, ["a"]], ids=["None", "Series", "dict", "texts"])
def test_what_is_no_table_is_refused_in_words(project, rows):
    with pytest.raises(BadInput, match="a pandas DataFrame, or a list"):
        project.upload(rows)


def test_a_criterion_that_is_not_a_number_is_not_dropped(start):
    with pytest.raises(BadInput, match="cannot be sent"):
        start(design={"criteria": {"min_kappa": np.nan}})


def test_a_judge_does_not_pass_for_a_dataset(project):
    with pytest.raises(BadInput, match="Give a Dataset or its id"):
        project.validate(project.add_judge(JUDGE), JUDGE)


def test_a_project_or_endpoint_that_is_not_plain_is_asked_for_by_name(scene, project):
    with pytest.raises(BadInput, match="one of yours: “Project”"):
        client_of(scene.lead).project("Porject")
    second = save_endpoint(name="Second", base_url=scene.server.url)
    with pytest.raises(BadInput, match=r"“Loopback”.*“Second”"):
        project.add_judge(JUDGE)
    assert project.add_judge(JUDGE, endpoint="Second").endpoint_id == second.pk


def test_a_write_whose_answer_is_lost_is_done_once(scene, network, project):
    network.to_lose = 2
    added = project.add_judge(JUDGE, endpoint=scene.endpoint.pk)
    assert list(Judge.objects.values_list("pk", flat=True)) == [added.id]


def test_an_upload_is_sent_whole_again(network, project):
    network.to_lose = 1
    assert project.import_labels(table(20)).state == "confirming"
    assert len(project.label_imports()) == 1


def test_a_list_has_all_its_pages(project, monkeypatch):
    monkeypatch.setattr(connection, "PAGE_SIZE", 2)
    assert len(project.members()) == len(set(project.members())) == 5


def test_a_listed_thing_fetches_the_fields_that_the_list_lacks(project, start):
    start(draft=True)
    assert project.validations()[0].seed == 1


def test_a_dataframes_cells_arrive_as_a_file_would_give_them(project):
    cells = {
        "score": [4, None],
        "share": [0.1234567890123456, np.nan],
        "parts": [np.arange(2), ["é"]],
        7: [pd.NA, "n/a"],
    }
    dataset = project.upload(pd.DataFrame(cells, index=pd.Index(["007", "7"], name="id")))
    stored = Dataset.objects.get(pk=dataset.id).items.order_by("position")
    assert [item.key for item in stored] == ["007", "7"]
    first, second = (importing.fields(item, ["score", "share", "7"]) for item in stored)
    assert first == {"score": "4", "share": "0.1234567890123456", "7": ""}
    assert second == {"score": "", "share": "", "7": "n/a"}
    assert [list(map(str, json.loads(item.row)["parts"])) for item in stored] == [["0", "1"], ["é"]]


def test_a_wait_that_times_out_says_what_it_was_waiting_for(scene, start):
    validation = start()
    scene.work()
    with pytest.raises(TimeoutError) as raised:
        validation.wait(0)
    assert validation.progress()["waiting_for"]["text"] in str(raised.value)


def test_a_wait_warns_once_when_a_lead_must_act(network, start, caplog):
    validation, steps = start().pause(), iter(range(3))
    network.meanwhile = lambda: next(steps) == 2 and validation.cancel()
    with pytest.raises(Refused, match="cancelled"):
        validation.wait(60)
    (warning,) = [each for each in caplog.records if each.name == "blindcheck.client"]
    assert (warning.levelno, "Resume to go on" in warning.message) == (logging.WARNING, True)


def test_a_wait_ends_when_the_items_run_out(start, labelled):
    with pytest.raises(Refused, match="items"):
        start(items(110, prevalence=0.1)).wait(60)


def test_a_wait_outlasts_an_outage(network, project, start, labelled, caplog):
    validation, label, outages = start(), network.meanwhile, [3]

    def meanwhile():
        network.to_lose = outages.pop() if outages else 0
        label()

    network.meanwhile = meanwhile
    assert validation.wait(60).standing["holds"]
    assert "Cannot reach http://testserver" in caplog.text


def test_a_code_judge_is_added_unrun_and_its_wait_names_the_runner(scene, project, start, tmp_path):
    (tmp_path / "ours.py").write_text("raise SystemExit('it was run')\ndef judge(item): return 'A'\n")
    (tmp_path / "judge.toml").write_text(
        'mode = "pairwise"\nrubric = "Which is right?"\n[code]\nfunction = "ours:judge"\n'
        '[fields]\ncontext = ["question"]\ncandidates = ["alpha_model", "beta_model"]\n'
    )
    validation = start(judge=tmp_path / "judge.toml")
    assert project.judge(validation.judge_ids[0]).hash == load_judge_file(tmp_path / "judge.toml").config.hash
    reconciler.advance(Round.objects.get())
    Run.objects.update(waiting=NO_RUNNER)  # As a worker does, which then stays until a runner comes.
    with pytest.raises(TimeoutError, match="No runner is connected"):
        validation.wait(0)


def test_imported_labels_give_a_record_or_provisional_figures(project):
    record = project.import_labels(table(120)).confirm(criteria=design.Criteria(min_kappa=0.5), timeout=60)
    assert record.summary["kappa"]["estimate"] == pytest.approx(0.8)
    few = project.import_labels(table(20))
    with pytest.raises(Refused, match="50"):
        few.confirm(timeout=60)
    assert few.figures["n"] == 20


@pytest.mark.slow
def test_the_file_of_a_refused_push_with_verdicts_is_known_as_a_watchs(scene, project):
    rows = items(20, start=7000)
    watch = project.start_watch(scene.record().pk)
    with pytest.raises(Refused, match="takes no uploaded verdicts"):
        watch.push(rows, verdicts=verdicts_of(rows))
    assert Dataset.objects.exclude(pushed_at=None).get().size == 20
