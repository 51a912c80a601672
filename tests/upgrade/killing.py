"""Upgrades an installation, and is killed again and again on the way. Prints how often that was.

Each migration is cut short twice: among its writes, and when all of them are made but it is not yet noted as applied.
"""

import itertools
import os
import signal

import django
from django.db import connections


def upgrade_until(is_last):
    """Whether a process that upgrades was killed, before the statement for which `is_last` is true."""
    from blindcheck_server import store

    def watch(execute, sql, *rest):
        if is_last(sql):
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(sql, *rest)

    if not (child := os.fork()):
        for connection in connections.all():
            connection.execute_wrappers.append(watch)
        store.migrate()
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL), "the upgrade failed"
    return code != 0


def nth(count, *starts):
    matches = itertools.count(1)
    return lambda sql: sql.lstrip().startswith(starts) and next(matches) == count


if __name__ == "__main__":
    django.setup()
    noting, kills = 'INSERT INTO "django_migrations"', 0
    while upgrade_until(nth(2 if kills else 1, noting)):
        kills += 1 + upgrade_until(nth(3, "ALTER", "CREATE", "DROP", "INSERT", "UPDATE"))
    print(kills)
