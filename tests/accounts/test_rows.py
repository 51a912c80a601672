from datetime import timedelta

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.forms import model_to_dict
from django.utils import timezone

from accounts import backends, rows, sessions
from labelling.models import Queue
from tests.labelling.test_desk import make_queue


def test_a_row_read_with_plain_sql_is_what_the_orm_reads(cast):
    make_queue(cast, simulated=True)
    [found] = rows.select(Queue, "SELECT 7 AS seven, labelling_queue.* FROM labelling_queue")
    wanted = Queue.objects.get()
    assert (model_to_dict(found), found.created_at, found.seven) == (model_to_dict(wanted), wanted.created_at, 7)


def test_a_session_that_django_stored_opens_until_it_expires(cast):
    stored = db.SessionStore()
    stored["who"] = "me"
    stored.save()
    assert sessions.SessionStore(stored.session_key).load() == {"who": "me"}
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    assert sessions.SessionStore(stored.session_key).load() == {}


def test_a_session_finds_its_user_only_while_they_are_active(cast):
    assert backends.Password().get_user(cast.lead.pk) == cast.lead
    cast.lead.is_active = False
    cast.lead.save()
    assert backends.Password().get_user(cast.lead.pk) is None
