import hashlib

import pytest

from blindcheck import BadInput
from tests.library.records import simulated
from tests.library.tables.made import IDS, frame, human, judge, labels, record, verdicts

PAIRED = [n // 2 for n in range(130)]


@pytest.mark.parametrize("name", ["cluster", "question_id", "Prompt ID", "conversation_id", "sessionId", "thread_id"])
def test_the_usual_columns_are_clusters_unless_turned_off(name):
    table = frame(human=human(), judge=judge(), **{name: PAIRED})
    clusters = record(table)["clusters"]
    assert (clusters["by"], clusters["n"]) == (name, 65)
    assert record(table, cluster="none")["clusters"] is None


def test_a_cluster_may_be_named_and_may_be_in_the_items():
    made = record(labels=labels(), verdicts=verdicts(), items=frame(id=IDS, ticket=PAIRED), cluster="ticket")
    assert made["clusters"]["n"] == 65
    with pytest.raises(BadInput, match="no column 'ticket' to cluster by"):
        record(labels=labels(), verdicts=verdicts(), cluster="ticket")


def test_with_a_judge_file_items_of_one_context_belong_together():
    items = frame(id=IDS, **dict.fromkeys(simulated.CONFIG.fields.context, PAIRED))
    made = record(labels=labels(), verdicts=verdicts(), items=items, judge=simulated.SETTINGS)
    assert (made["clusters"]["by"], made["clusters"]["n"]) == ("context", 65)


def test_every_column_to_group_by_is_kept():
    table = frame(human=human(), judge=judge(), topic=["a"] * 60 + ["b"] * 70, language="en")
    columns = record(table, group_by=["topic", "language"])["segments"]["columns"]
    assert [(each["column"], len(each["groups"])) for each in columns] == [("topic", 2), ("language", 1)]


def test_the_segment_criterion_needs_segments():
    with pytest.raises(BadInput, match="--group-by"):
        record(frame(human=human(), judge=judge()), no_failing_segment=True)


def test_nq301_fails_where_answers_share_no_word_with_the_reference(data):
    files = {name: data / f"nq301/{name}.csv" for name in ("labels", "verdicts")} | {
        "items": data / "nq301/items.jsonl"
    }
    made = record(**files, judge_name="gpt-4", group_by="no_word_overlap", no_failing_segment=True)
    assert (made["criteria"]["result"], made["clusters"]["by"]) == ("not_met", "question_id")
    assert made["segments"]["failing"][0]["name"] == "true"


def test_the_record_names_its_files_by_their_content(tmp_path):
    labels().to_csv(path := tmp_path / "labels.csv")
    (file,) = record(labels=path, verdicts=verdicts())["sample"]["files"]
    content_hash = hashlib.sha256(path.read_bytes()).hexdigest()
    assert file == {"name": "labels.csv", "content_hash": content_hash, "size": 130, "n": 130}


def test_the_raters_own_sessions_are_no_clusters():
    twice = frame(id=IDS * 2, rater=["kim"] * 130 + ["lee"] * 130, label=human() * 2)
    files = {"labels": twice.assign(session_id=twice.rater), "verdicts": verdicts()}
    made = record(**files)
    assert made["clusters"] is None and "'session_id'" in made.notes[-1]
    with pytest.raises(BadInput, match="a second 'session_id'"):
        record(**files, cluster="session_id")
