import pytest
from django.db import connection

from accounts.lookups import Among
from accounts.models import Project

NAMES = ["7", "07", "it's", '"quoted"', "a,b", "{braces}", "back\\slash", "NULL", "é\N{GRINNING FACE}", "%s"]


@pytest.fixture
def projects(db):
    return Project.objects.bulk_create(Project(name=name) for name in NAMES)


def test_among_finds_exactly_the_texts_that_it_is_given(projects):
    for name in NAMES:
        assert [project.name for project in Project.objects.filter(Among("name", [name, "absent"]))] == [name]


def test_among_takes_more_numbers_than_a_query_may_have_parameters(projects):
    ids = [projects[1].pk, *range(10**12, 10**12 + 70_000)]
    assert list(Project.objects.filter(Among("pk", ids))) == [projects[1]]


def test_nothing_is_among_no_values(projects):
    assert not Project.objects.filter(Among("pk", [])).exists()
    assert not Project.objects.filter(Among("name", [])).exists()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite's values have no declared type")
def test_small_numbers_are_sent_in_the_columns_type_so_that_postgresql_can_hash_them(db):
    assert "'{1,2}'::bigint[]" in Project.objects.filter(Among("pk", [1, 2])).explain()
