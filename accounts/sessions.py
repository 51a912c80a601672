"""Django's sessions in the database, read with plain SQL. Building that one query took an eighth of a label's time."""

from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts import rows

LIVE = "SELECT * FROM django_session WHERE session_key = %s AND expire_date > %s"


class SessionStore(db.SessionStore):  # Its name is part of what signs a session, so it is the same as Django's.
    def load(self) -> dict[str, Any]:
        for session in rows.select(Session, LIVE, self.session_key, timezone.now()):
            return self.decode(session.session_data)
        return super().load()  # It finds none either, and forgets the key.
