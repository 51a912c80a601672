"""Each kind of judge, through the client and the command."""

import json

import pytest

from accounts import links
from blindcheck import compare as compare_files
from blindcheck.errors import BadInput
from blindcheck.judges import parse_config, to_toml
from blindcheck_server import cli
from tests.endpoint import completion, says, says_each
from tests.scene import BOTH_DATABASES, JUDGE, items
from tests.validation.api import test_client
from tests.validation.comparing.made import GRADING, by_first_word, compare, finish, grades, label, outputs, share_right
from validation.comparing import results
from validation.models import Comparison
from validation.rounds import record_status

pytestmark = BOTH_DATABASES
network, project = test_client.network, test_client.project

OLD, NEW = outputs("oldish", 20, 0.1), outputs("newish", 20, 0.9)
GAIN = pytest.approx(share_right(NEW) - share_right(OLD))


def test_each_question_has_its_own_answer_and_not_applicable_is_a_tie(scene):
    def answers(reply):
        return {"zeal": "pass" if "newish" in reply else "fail", "cites": "n/a" if "oldish" in reply else "pass"}

    scene.server.respond = lambda request: says_each(answers(request["messages"][-1]["content"]))
    asked = [{"name": "zeal", "rubric": "Keen?"}, {"name": "cites", "rubric": "Cited?", "not_applicable": True}]
    comparison = compare(scene, OLD, NEW, judge=scene.judge(**GRADING, rubric=None, questions=asked))
    figures = finish(scene, comparison, choose=lambda fields: list(answers(fields["reply"]).values()))
    found = [
        (name, each.difference.answer, each.difference.corrected.estimate) for name, each in figures.questions.items()
    ]
    assert found == [("zeal", "better", 1), ("cites", "unclear", 0)] and figures.answer == "unclear"


def test_a_template_gets_each_output_under_its_own_column_name(scene):
    scene.server.respond = lambda request: says("pass" if "[right" in request["messages"][-1]["content"] else "fail")
    rows = [{"question": a["question"], "v1": a["reply"], "v2": b["reply"]} for a, b in zip(OLD, NEW, strict=True)]
    judge = scene.judge(**GRADING, template="{{question}} [{{reply}}]")
    comparison = compare(scene, rows, judge=judge, baseline_column="v1", other_column="v2", annotator_ids=[])
    assert results.stored(comparison).raw.estimate == GAIN


def test_uploaded_verdicts_are_compared_and_bar_whoever_uploads_them(scene, project, alone):
    verdicts = [[{"item_id": row["id"], "verdict": by_first_word(row)[0]} for row in rows] for rows in (OLD, NEW)]
    asked = {"judge": JUDGE | GRADING, "verdicts": verdicts, "annotators": [scene.lead.pk]}
    stored = project.compare(OLD, NEW, **asked)
    assert stored.wait(5).raw.estimate == GAIN and "have seen verdicts on 100%" in stored.error
    assert project.compare(OLD, NEW, **asked) == stored


def test_verdicts_that_came_with_the_dataset_are_used_whichever_column_is_the_baseline(scene, project):
    rows = items(20, prevalence=0.8)
    dataset = project.upload(rows)
    judge, share = (
        dataset.import_judge(JUDGE, test_client.verdicts_of(rows)),
        sum(row["truth"] == "alpha_model" for row in rows) / 20,
    )
    stored = project.compare(dataset, judge=judge, baseline_column="beta_model", annotators=[])
    assert stored.wait(5).raw.estimate == pytest.approx(2 * share - 1)
    assert {each["other"]["verdict"] for each in stored.regressions()} == {"beta_model"}


@pytest.mark.slow
def test_the_command_is_unclear_until_people_have_labelled_and_then_finds_their_labels(
    scene,
    network,
    tmp_path,
    monkeypatch,
    capsys,
):
    scene.server.respond = grades()
    for name, rows in {"main": OLD, "branch": NEW}.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "judge.toml").write_text(to_toml(parse_config(JUDGE | GRADING)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BLINDCHECK_TOKEN", links.create_token(actor=scene.lead, name="CI"))
    command = "compare main.jsonl branch.jsonl --server http://testserver --judge judge.toml --timeout 0 --summary s.md"

    assert cli.run([*command.split(), "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["answer"] == "unclear"
    assert "no answer yet" in (tmp_path / "s.md").read_text()
    scene.work()
    assert cli.run(command.split()) == 3 and "It is still labelling" in capsys.readouterr().out
    label(Comparison.objects.get(), scene.cast.annotator)
    scene.work()
    assert cli.run(command.split()) == 0 and "“branch” is better than “main”" in (tmp_path / "s.md").read_text()
    with pytest.raises(BadInput, match="“nobody” is no annotator"):
        cli.run([*command.split(), "--annotator", "nobody"])


def test_the_export_gives_the_same_estimates_offline(scene, project, tmp_path):
    comparison = compare(scene, OLD, OLD[:5] + NEW[5:], respond=grades(passes_all_of="oldish"))
    figures = finish(scene, comparison)
    offline = compare_files(project.comparison(comparison.pk).export(tmp_path / "rows.csv"), baseline="before")
    assert (offline.raw, offline.corrected.estimate) == (figures.raw, figures.corrected.estimate)


@pytest.mark.slow
def test_meeting_another_model_ends_the_judges_record(scene):
    record = scene.record()
    scene.server.respond = lambda request: completion(says("A"), model="a-newer-model")
    comparison = compare(scene, items(20, start=900), judge=record.entrant.judge)
    assert comparison.state == "judging" and "a-newer-model" in record_status.why_moved(record)
