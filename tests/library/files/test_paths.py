import pytest

from blindcheck.files import load, offered, pick

ROW = load(
    """{"Item ID": 1, "a.b": "dotted", "scores": {"gpt-4.1": {"value": 1.50}}, "none": null, "yes": true,
    "cell": "{\\"list\\": [0.10, \\"x\\"]}", "chat": [{"role": "user", "content": "é"}, {"role": "assistant"}]}"""
)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (" item_id ", "1"),
        ("item", None),
        ("A.B", "dotted"),
        ("scores.gpt-4.1.value", "1.50"),
        ("none", None),
        ("none.deeper", None),
        ("yes", "true"),
        ("cell", '{"list": [0.10, "x"]}'),
        ("cell.list", '[\n  0.10,\n  "x"\n]'),
        ("cell.list[-1]", "x"),
        ("cell.list.2", None),
        ("chat[:-1]", '[\n  {\n    "role": "user",\n    "content": "é"\n  }\n]'),
    ],
)
def test_pick(path, text):
    assert pick(ROW, path) == text


def test_columns_are_offered_before_the_paths_into_them():
    assert offered([ROW]) == [
        *ROW,
        *("scores.gpt-4.1", "cell.list", "chat[:-1]", "chat[-1].content"),
        *("scores.gpt-4.1.value", "cell.list.0", "cell.list.1"),
    ]
