import pytest

from blindcheck.files import Table, pick


@pytest.fixture
def save(tmp_path):
    def write(content, name="items.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(save):
    """A file's rows, as text by column."""

    def rows(content, name="items.csv", expect=()):
        table = Table(save(content, name), name, expect)
        return [{column: pick(row, column) for column in expect or row} for _, row in table]

    return rows
