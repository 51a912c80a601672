import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import blindcheck
from blindcheck.errors import BadInput, Refused
from blindcheck.judges import parse_config, to_toml
from blindcheck.records.build import build, build_several
from blindcheck_server.commands import score
from blindcheck_server.judging_files import Paused
from tests.endpoint import completion, says, says_each
from tests.library.records import simulated
from tests.library.records.test_several import BAD, GOOD, THIN
from tests.scene import BOTH_DATABASES, CANDIDATES, JUDGE, items, judge_who_errs, rows_of
from validation.models import Record
from validation.rounds import record_status

pytestmark = BOTH_DATABASES
SCORE = ("judge.toml", "items.jsonl", "--record", "record.json", "-o", "out.jsonl")


def wordy(count, **options):
    """Items whose candidates differ in length, as real ones do."""
    rows = items(count, **options)
    return [row | {name: row[name] + "." * (n * 7 % 31) for name in CANDIDATES} for n, row in enumerate(rows)]


def write_items(rows):
    Path("items.jsonl").write_text("\n".join(map(json.dumps, rows)))


def write_judge(scene, **settings):
    endpoint = f'[endpoint]\nbase_url = "{scene.server.url}"\nconcurrency = 32\n'
    Path("judge.toml").write_text(to_toml(parse_config(JUDGE | settings)) + endpoint)


def write_table_record(rows):
    wrong = dict(zip(CANDIDATES, CANDIDATES[::-1], strict=True))
    table = [
        {"id": row["id"], "human": row["truth"], "judge": wrong[row["truth"]] if n % 10 == 0 else row["truth"]}
        for n, row in enumerate(rows)
    ]
    blindcheck.validate(table, judge=JUDGE).save("record.json")


def output():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def by_ppi_python(gold):
    import ppi_py  # Slow to import.

    said = {line["id"]: float(line["positive"]) for line in output()}
    rows = [
        [float(value == CANDIDATES[0]) for value in gold.values()],
        [said[item_id] for item_id in gold],
        [value for item_id, value in said.items() if item_id not in gold],
    ]
    rows = list(map(np.array, rows))
    return ppi_py.ppi_mean_pointestimate(*rows).item(), *np.ravel(ppi_py.ppi_mean_ci(*rows, alpha=0.05))


@pytest.fixture
def run(scene, tmp_path, monkeypatch, capsys):
    """The command, in this process, so that it shares the scene's databases."""
    monkeypatch.chdir(tmp_path)
    scene.server.respond = judge_who_errs(every=10)
    write_judge(scene)

    def call(*options, arguments=SCORE):
        score.add_arguments(parser := argparse.ArgumentParser())
        assert score.run(parser.parse_args([*arguments, *options])) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in options else printed

    return call


def test_on_the_validated_data_a_download_that_names_no_item_gives_a_rate_that_holds_the_truth(scene, run):
    rows = wordy(300, prevalence=0.4)
    record = scene.record(rows)
    Path("record.json").write_text(record.body)
    write_items(rows)
    scene.server.respond = judge_who_errs(every=6)  # So that the record's own calls would give another answer.
    result = run("--json")
    gold, corrected = rows_of(record)["items"]["gold"], result["corrected"]
    assert (result["method"], corrected["estimate"]) == ("labels", pytest.approx(gold.count(CANDIDATES[0]) / len(gold)))
    assert corrected["lower"] < sum(row["truth"] == CANDIDATES[0] for row in rows) / 300 < corrected["upper"]
    assert result["raw"]["estimate"] == sum(line["positive"] for line in output()) / 300

    # Another model's answers to the same questions, under the same ids.
    write_items([row | {CANDIDATES[0]: row[CANDIDATES[0]] + " Indeed."} for row in rows])
    assert run("--json")["method"] == "transfer"
    write_items(rows[1:])
    with pytest.raises(BadInput, match="it has 299 items"):
        run("--validated-data")
    write_items(items(10, 0.5, 900))
    scene.server.respond = lambda request: completion(says("A"), model="another-model")
    Path("out.jsonl").unlink()
    with pytest.raises(Paused, match="now serves 'another-model'"):
        run()
    assert not Path("out.jsonl").exists()

    calls = scene.server.calls
    assert "another-model" in record_status.why_moved(record)
    for _ in ("with its row", "once that is deleted"):
        with pytest.raises(Refused, match="no longer holds"):
            run()
        Record.objects.all().delete()
    assert scene.server.calls == calls


def test_a_record_from_a_table_corrects_with_its_labels_only_when_told_to(run):
    rows = items(200)
    write_table_record(rows[:130])
    write_items(rows)
    assert run("--json")["method"] == "transfer"
    result = run("--json", "--validated-data")
    estimate, lower, upper = by_ppi_python({row["id"]: row["truth"] for row in rows[:130]})
    assert (result["method"], result["corrected"]["estimate"]) == ("labels", pytest.approx(estimate))
    assert [result["corrected"][end] for end in ("lower", "upper")] == pytest.approx([lower, upper], abs=0.015)
    write_items(rows[1:])
    with pytest.raises(BadInput, match="lacks 1 of the record's items, such as 'hidden-id-0'"):
        run("--validated-data")


def test_new_items_in_a_process_of_its_own(run, cli):
    write_table_record(items(130))
    rows = [row | {"Writer": ["vendor/Some-Model", "other"][n % 4 > 0]} for n, row in enumerate(items(100, 0.7, 500))]
    rows[7]["id"] = "clear\x1b[2J"
    write_items(rows)
    done = cli("score", *SCORE, "--model-column", "writer")
    assert done.returncode == 0, done.stderr
    lines, record = output(), json.loads(Path("record.json").read_text())
    assert [line["id"] for line in lines] == [row["id"] for row in rows]
    assert [line["self_judged"] for line in lines] == [n % 4 == 0 for n in range(100)]
    assert [n for n, line in enumerate(lines) if line["doubtful"]] == [7, 57]
    assert [line["positive"] for line in lines] == [line["value"] == CANDIDATES[0] for line in lines]
    raw = sum(line["positive"] for line in lines) / 100
    sensitivity, specificity = (record[rate]["estimate"] for rate in ("sensitivity", "specificity"))
    corrected = (raw + specificity - 1) / (sensitivity + specificity - 1)
    for text in (f"{raw:.1%}, by", f"{corrected:.1%} (95%", "This assumes", "Self-judged: 25", "-557: unresolved"):
        assert text in done.stdout
    assert "\x1b" not in done.stdout


def test_whatever_is_wrong_is_refused_before_any_call(scene, run):
    write_table_record(items(130))
    write_items(items(10))
    assert "10 items, 20 calls" in run("--estimate", arguments=SCORE[:4])
    for options, error, cause in [
        (["--signer", "0" * 64], Refused, "another key"),
        (["--model-column", "writer"], BadInput, "writer"),
        (["-o", "record.json"], BadInput, "overwrite"),
        (["-o", "-"], BadInput, "Name a file"),
    ]:
        with pytest.raises(error, match=cause):
            run(*options)
    write_judge(scene, rubric="Which is kinder?", fields={"candidates": ["x", "y"]})
    with pytest.raises(Refused, match="rubric"):
        run()
    write_judge(scene)
    Path("record.json").write_text(Path("record.json").read_text().replace('"n_dropped": 0', '"n_dropped": 1'))
    with pytest.raises(Refused, match="not match its hash"):
        run()
    assert (scene.server.calls, Path("out.jsonl").exists()) == (0, False)


def test_a_record_of_uploaded_verdicts_is_refused(scene, run):
    evidence = simulated.evidence(200)
    config = parse_config(JUDGE)
    uploaded = replace(evidence.judges[0], config=config.canonical(), config_hash=config.hash, imported=True)
    Path("record.json").write_text(json.dumps(build(replace(evidence, judges=[uploaded]))))
    write_items(items(10))
    with pytest.raises(Refused, match="uploaded verdicts"):
        run()
    assert scene.server.calls == 0


def test_far_more_failed_calls_than_in_the_record_pause_the_run(scene, run):
    write_table_record(items(130))
    write_items(items(60))
    scene.server.respond = lambda request: completion("No verdict here.")
    with pytest.raises(Paused, match="--accept-failures"):
        run()
    assert not Path("out.jsonl").exists()


@pytest.fixture
def three_questions(scene, run):
    """The judge passes three in four on `tone`, and all on the others. `safe` is provisional in its record."""
    evidence = {"tone": GOOD, "brief": BAD, "safe": THIN}
    questions = [{"name": name, "rubric": f"Is it {name}?"} for name in evidence]
    config = parse_config(
        {"model": "m", "mode": "classify", "fields": {"candidates": ["reply"]}, "questions": questions}
    )
    Path("judge.toml").write_text(to_toml(config) + f'[endpoint]\nbase_url = "{scene.server.url}"\n')
    judge = {"config": config.canonical(), "config_hash": config.hash}
    evidence = {
        name: replace(
            each, judges=[replace(each.judges[0], **judge)], history=replace(each.history, labels_imported=True)
        )
        for name, each in evidence.items()
    }
    Path("record.json").write_text(json.dumps(build_several(evidence)))
    write_items([{"id": f"new-{n}", "reply": f"{'Gladly' if n % 4 else 'Nope'} {n}"} for n in range(20)])

    def respond(request):
        tone = "fail" if "Nope" in json.dumps(request) else "pass"
        return completion(says_each({"tone": tone, "brief": "pass", "safe": "pass"}))

    scene.server.respond = respond


def test_each_question_gets_its_own_rate_and_marks(three_questions, run):
    results = run("--json")["questions"]
    assert [each["raw"]["estimate"] for each in results.values()] == [0.75, 1, 1]
    assert results["tone"]["corrected"]["estimate"] == pytest.approx(0.75)
    assert "near chance" in results["brief"]["corrected"]["reason"]
    assert "too few labels" in results["safe"]["corrected"]["reason"]
    assert [line["questions"]["tone"]["positive"] for line in output()] == [n % 4 > 0 for n in range(20)]
    assert all(line["questions"]["safe"]["positive"] for line in output())
    printed = run()
    assert "tone: share of 20 items" in printed and "Criteria: not met on “brief”" in printed


def test_scoring_is_narrowed_to_the_named_questions(scene, three_questions, run):
    with pytest.raises(BadInput, match="no question “kind”"):
        run("--question", "kind")
    assert scene.server.calls == 0
    assert list(run("--json", "--question", "safe", "--question", "tone")["questions"]) == ["tone", "safe"]
    assert list(output()[0]["questions"]) == ["tone", "safe"]
