"""A [code] judge is known by the content of its files."""

import pytest

from blindcheck.errors import BadInput
from blindcheck.judges import changed_parts, from_canonical, load_judge_file, read_judge_file, to_toml

HEAD = 'mode = "classify"\nrubric = "Is it right?"\n[fields]\ncandidates = ["answer"]\n[code]\n'
FUNCTION = 'function = "evals.right:judge"\nfiles = ["./prompt.txt"]'


def load(folder, code):
    (folder / "evals").mkdir(parents=True, exist_ok=True)
    for name in ("evals/right.py", "prompt.txt", "judge.js"):
        (folder / name).touch()
    (folder / "judge.toml").write_text(HEAD + code)
    return load_judge_file(folder / "judge.toml").config


@pytest.mark.parametrize(
    ("code", "edited"),
    [(FUNCTION, "evals/right.py"), (FUNCTION, "prompt.txt"), ('command = ["node", "judge.js"]', "judge.js")],
)
def test_an_edit_to_a_file_is_named(tmp_path, code, edited):
    before = load(tmp_path, code)
    (tmp_path / edited).write_text("edited")
    assert changed_parts(before.canonical(), load(tmp_path, code).canonical()) == [edited]


def test_the_hash_is_the_same_in_another_folder_and_with_no_code_at_hand(tmp_path):
    judge = load(tmp_path / "a", FUNCTION)
    copies = [load(tmp_path / "b", FUNCTION), from_canonical(judge.canonical())]
    assert {copy.hash for copy in (*copies, read_judge_file(to_toml(judge).encode()).config)} == {judge.hash}
    assert (judge.model, judge.orders) == ("evals.right:judge", 1)


def test_digests_in_a_judge_file_cannot_stand_in_for_its_files(tmp_path):
    judge = load(tmp_path, FUNCTION)
    (tmp_path / "saved.toml").write_text(to_toml(judge))
    (tmp_path / "prompt.txt").write_text("edited")
    assert load_judge_file(tmp_path / "saved.toml").config.hash != judge.hash


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('function = "evals.wrong:judge"', "no evals/wrong.py"),
        ('function = "evals.right"', "a module and a function"),
        ('function = "evals.right:judge"\nfiles = ["gone.txt"]', "'gone.txt', which is not a file"),
        ('command = ["npm", "start"]', "names no file"),
        (FUNCTION + '\ncommand = ["node"]', "either `function` or `command`"),
        ("", "either `function` or `command`"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, code, message):
    with pytest.raises(BadInput, match=message):
        load(tmp_path, code)
