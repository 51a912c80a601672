import pytest

from benchmarks.peers import table


@pytest.mark.parametrize(
    ("figure", "ours", "last_cell"),
    [
        ("labels", 91, "0.91"),
        ("labels", 89, "**0.89, worse**"),
        ("wait", 109, "1.09"),
        ("wait", 111, "**1.11, worse**"),
    ],
)
def test_a_figure_more_than_a_tenth_worse_than_the_releases_is_marked(figure, ours, last_cell):
    *_, line = table.markdown({(figure, 1000, "blindcheck"): ours, (figure, 1000, "release"): 100})
    assert line.endswith(f"| {last_cell} |")


def test_the_release_is_no_peer_to_beat():
    figures = {"blindcheck": 2, "release": 2, "label-studio": 20}
    *_, line = table.markdown({("import", 100_000, tool): value for tool, value in figures.items()})
    assert "| 10.0× Label Studio | 4× | met |" in line
