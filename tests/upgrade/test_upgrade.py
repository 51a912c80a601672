"""What the first release stored opens whole. Only the API, pages and commands are used, since they are what lasts.

The tests run on the suite's kind of database. On PostgreSQL, the release itself first loads its backup there.
"""

import hashlib
import json
import shutil
from uuid import UUID

import pytest
import requests

from tests import services
from tests.blindcheck_server.installation import Installation
from tests.endpoint import serve
from tests.journeys.installed import fresh_environment
from tests.scene import items, mostly_right
from tests.server import until
from tests.upgrade.released import HERE

# Each of these is compared. The rest, such as the wording of a reason, may change from release to release.
KEPT = {
    "members": ["username", "is_active", "roles"],
    "datasets": ["name", "state", "size", "columns", "created_at"],
    "judges": ["name", "hash", "parent_id", "endpoint_id", "config"],
    "tokens": ["id", "username", "is_admin"],
    "gates": ["passed", "exit_code", "result", "record_hash"],
    "records": ["validation_id", "judge_id", "look", "tuned", "hash", "headline", "file", "created_at"],
    "scorings": ["record_id", "dataset_id", "result", "spot_check_id", "spot_result", "scores"],
    "validations": [
        *("name", "state", "look", "dataset_ids", "judge_ids", "record_ids", "annotator_ids", "labels_per_item"),
        *("criteria", "min_per_class", "size", "stratified", "group_by", "growth", "seed", "caps", "registered_at"),
        *("labels", "verdicts"),
    ],
}
FINISHING = ["running", "running stratified", "paused", "added file", "unsealed", "out of items", "draft"]
# The release's command line prints verdicts on many items with one short answer and three parts of context.
PRINTING = """
import django; django.setup()
from labelling import exposure
exposure.note_printed((["Be brief.", f"Question {n}", f"Passage {n}"], ["yes"]) for n in range(50))
"""
ASKING = """
from labelling.exposure import Fingerprint, has_seen_any
contexts = ["Question 7"], ["Be brief.", "Question 7", "Passage 7", "More"], ["Question 7", "Passage 8"]
print([has_seen_any(None, [Fingerprint.of(context, ["yes"])], ["any question"]) for context in contexts])
"""


def lost(old, new, where):
    """The places where `new` lacks or changes something of `old`. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [place for key in old for place in lost(old[key], new.get(key), f"{where}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for at, pair in enumerate(zip(old, new, strict=True)) for place in lost(*pair, f"{where}.{at}")]
    return [] if old == new else [f"{where}: {old!r:.100} is now {new!r:.100}"]


def assert_whole(site, released):
    result = site.python("-P", HERE / "observing.py", released.folder)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)
    for kind, fields in KEPT.items():
        old = {pk: {name: each.get(name) for name in fields} for pk, each in released.seen[kind].items()}
        assert seen[kind].keys() == old.keys()
        assert lost(old, seen[kind], kind)[:10] == []
    return seen


def as_released(site, released):
    if services.POSTGRES_URL:
        released.python("-m", "blindcheck", "restore", released.backup, environment=site.environment)
    else:
        shutil.copytree(released.data, site.data)


@pytest.fixture
def site(environment, tmp_path):
    with Installation(tmp_path, environment) as installation:
        yield installation


@pytest.fixture(scope="module")
def upgraded(released, tmp_path_factory):
    """Nothing may change it but the last test."""
    folder = tmp_path_factory.mktemp("upgraded")
    with fresh_environment(folder, migrated=False) as environment, Installation(folder, environment) as installation:
        as_released(installation, released)
        released.python("-c", PRINTING, environment=installation.environment)
        installation.run("migrate")
        yield installation


def test_the_release_made_one_of_everything(released):
    seen = {kind: list(found.values()) for kind, found in released.seen.items()}
    states = {"draft", "running", "paused", "exhausted", "recorded", "cancelled"}
    assert {each["state"] for each in seen["validations"]} == states
    assert all(each["labels"] for each in seen["validations"] if each["state"] != "draft")
    assert {each["result"] for each in seen["gates"]} >= {"passed", "tuned", "stale", "no_record"}
    assert {each["look"] for each in seen["records"]} == {1, 2}
    assert seen["scorings"][0]["spot_result"]


def test_the_data_folder_opens_whole(upgraded, released):
    assert_whole(upgraded, released)


def test_the_backup_opens_whole(site, released):
    site.run("restore", released.backup)
    assert_whole(site, released)


def test_an_upgrade_that_is_killed_again_and_again_loses_nothing(site, released):
    as_released(site, released)
    result = site.python("-m", "tests.upgrade.killing")
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) >= 4
    assert_whole(site, released)


def test_datasets_get_the_hash_and_id_column_that_an_import_would_give(upgraded):
    rows = upgraded.sql("main", 'SELECT "row" FROM labelling_item WHERE dataset_id = 1 ORDER BY position')
    content_hash = hashlib.sha256("".join(f"{row}\n" for (row,) in rows).encode()).hexdigest()
    found = upgraded.sql("main", "SELECT content_hash, id_column FROM labelling_dataset WHERE id = 1")
    assert found == [(content_hash, "id")]


def test_an_item_that_was_seen_is_still_known_with_more_or_less_context(upgraded):
    assert upgraded.run("shell", "--no-imports", "-c", ASKING).strip() == "[True, True, False]"


@pytest.mark.parametrize(("result", "code"), [("passed", 0), ("tuned", 1), ("inconclusive", 3)])
def test_record_files_verify_and_gate_as_before(upgraded, released, result, code):
    record_hash = next(each["record_hash"] for each in released.seen["gates"].values() if each["result"] == result)
    pk = next(pk for pk, each in released.seen["records"].items() if each["hash"] == record_hash)
    files = [released.folder / f"record-{pk}.json", "--judge", released.folder / f"judge-{pk}.toml"]
    assert "Intact" in upgraded.run("verify", *files)
    upgraded.run("gate", *files, code=code)


def test_what_was_under_way_finishes_with_the_labels_that_it_had(upgraded, released):
    site, ids = upgraded, released.made["validations"]

    def call(method, path, **options):
        headers = {"Authorization": f"Bearer {released.made['tokens']['lead']}"}
        response = requests.request(method, f"{web.url}/api/projects/1/{path}", headers=headers, timeout=60, **options)
        assert response.ok, response.text
        return response

    def labelled_to_the_end():
        left = [name for name in FINISHING if call("GET", f"validations/{ids[name]}").json()["state"] != "recorded"]
        for queue in site.sql("main", "SELECT id FROM labelling_queue WHERE state = 'open'"):
            annotator.label(web, UUID(str(queue[0])), 200)
        return not left

    with serve(mostly_right, keep=False) as endpoint:
        site.sql("judge", f"UPDATE judging_endpoint SET base_url = '{endpoint.url}'")
        site.sign_in()
        web, lead, annotator = site.start("serve").ready(), site.visitor("lead"), site.visitor("annotator1")
        pages = [f"validations/{pk}" for pk in ids.values()] + [f"records/{pk}" for pk in released.seen["records"]]
        for page in [*pages, "validations", "datasets", "judges", "scoring/1"]:
            assert lead.get(web, f"/projects/1/{page}/").status_code == 200, page

        more = "\n".join(map(json.dumps, items(100, start=10_000)))
        dataset = call("POST", "datasets", files={"file": ("later.jsonl", more)}).json()
        assert dataset["id"] > released.made["last_ids"]["dataset"]
        call("POST", f"validations/{ids['out of items']}/items", json={"dataset_id": dataset["id"]})
        call("POST", f"validations/{ids['paused']}/resume")
        call("POST", f"validations/{ids['draft']}/register")
        assert call("POST", f"validations/{ids['draft']}/copy").json()["id"] > released.made["last_ids"]["validation"]
        until(labelled_to_the_end, 300)
        assert endpoint.calls

    for name in FINISHING:
        now = map(json.loads, call("POST", f"validations/{ids[name]}/export?what=labels").text.splitlines())
        before = released.seen["validations"][str(ids[name])].get("labels", [])
        assert given(before) <= given(now), name
    assert "Traceback" not in site.logs()


def given(labels):
    return {(label["item_id"], label["rater"], label["label"]) for label in labels}
