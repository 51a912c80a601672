"""Makes queues and reads them back for the browser tests, one JSON line each way.

It is a process of its own, because Django refuses to query while Playwright's event loop runs.
"""

import json
import sys

import django


def main():
    django.setup()
    from django.test import override_settings

    from accounts import links
    from blindcheck_server import store
    from labelling import importing, queues
    from labelling.models import Assignment, Queue
    from labelling.practice import offers
    from tests.cast import Cast, queue_fields

    store.migrate()
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        cast = Cast()

    def make(rows, settings):
        queue = Queue.objects.create(
            project=cast.project, seed=1, horizon=len(rows), state="open", **queue_fields(**settings)
        )
        queues.add_entries(queue.pk, cast.dataset(rows).items.values_list("position", "pk"))
        queues.set_annotators(queue, [user.pk for user in cast.annotators])
        return str(queue.pk), [links.issue("demo", user, f"/label/{queue.pk}/") for user in cast.annotators]

    def change(queue_id, settings):
        Queue.objects.filter(pk=queue_id).update(**settings)

    def stored(queue_id):
        answers = Assignment.objects.filter(entry__queue=queue_id, state__in=["labelled", "late", "cannot"])
        return [(importing.fields(each.entry.item, ["id"])["id"], ",".join(each.values), each.note) for each in answers]

    def offer(queue_id, settled):
        queue, user = Queue.objects.get(pk=queue_id), cast.annotator
        offers.offer(queue, user, [offers.Settled(*each) for each in settled], len(settled), "")
        return links.issue("demo", user, f"/practice/{user.practices.get(queue=queue).pk}/")

    orders = {"make": make, "offer": offer, "change": change, "stored": stored}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(orders[name](*arguments)), flush=True)


if __name__ == "__main__":
    main()
