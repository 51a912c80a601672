"""A walk's own books of what people did and saw, and the promises that the databases are held to by them."""

import json
import re
from collections import Counter, defaultdict

from blindcheck import gold
from blindcheck.records.verify import verify
from judging import queries as judging
from judging.models import Judge
from labelling.models import Annotator, Assignment, Queue
from tests.scene import ids, rows_of
from validation.models import Record, Round
from validation.rounds import gathering

QUEUE_STATES = {"paused": {"paused"}, "recorded": {"closed"}, "cancelled": {"cancelled"}}


def number(item_id):
    """An item's content, which is the same in every file that has it."""
    return int(re.search(r"\d+", item_id)[0])


class Books:
    def __init__(self):
        self.seen = defaultdict(set)  # By user id: the items on which they were given a verdict or another's label.
        self.opened = set()  # The items that anyone was shown beside a label.
        self.could_have_shaped = {}  # By judge: the items that had been opened when it first existed.
        self.answers = {}  # By token: its queue, the last answer that the desk took, and whether it was given blind.
        self.bodies = {}  # By record: its JSON when first seen.

    def note_new_judges(self):
        for judge in Judge.objects.all():
            self.could_have_shaped.setdefault(self.identity(judge), set(self.opened))

    def identity(self, judge):
        """The same settings are the same judge, but each upload of verdicts is a new one."""
        return judge.pk if judge.imported else judge.hash

    def forget_deleted(self):
        """Call it only after a lead has asked to delete something."""
        left = set(Round.objects.exclude(state="deleting").values_list("queue_id", flat=True))
        self.answers = {token: answer for token, answer in self.answers.items() if answer[0] in left}

    def check_queues(self):
        queues = dict(Queue.objects.values_list("pk", "state"))
        for validation in Round.objects.exclude(state="draft"):
            state = queues.pop(validation.queue_id)
            assert state in QUEUE_STATES.get(validation.state, set(Queue.State) - {"paused", "cancelled"})
        assert not queues, "a queue has outlived its validation"

    def check_labels(self):
        going = set(Round.objects.filter(state="deleting").values_list("queue_id", flat=True))
        stored = Assignment.objects.exclude(entry__queue__in=going).values_list("token", "state", "values")
        assert self.answers.keys() <= {token for token, _, _ in stored}, "an answer was lost"
        for token, state, values in stored:
            _, given, blind = self.answers.get(token, (None, "", False))
            assert "".join(values) == given or (state == "cannot" and not blind), "an answer was changed"
            assert blind or state != "labelled", "a label counts that was not given blind"
        counted = Counter()
        for queue_id, answered in Annotator.objects.exclude(queue__in=going).values_list("queue", "answered"):
            counted[queue_id] += answered
        assert counted == Counter(answer[0] for answer in self.answers.values()), "an answer was miscounted"

    def check_new_records(self):
        self.note_new_judges()
        for record in Record.objects.exclude(pk__in=self.bodies).exclude(entrant__round__state="deleting"):
            self.bodies[record.pk] = record.body
            body = json.loads(record.body)
            assert verify(body, record.entrant.judge.config).holds
            shaping = self.could_have_shaped[self.identity(record.entrant.judge)]
            assert record.tuned == body["tuned"]
            assert record.tuned or shaping.isdisjoint(map(number, ids(record))), (
                "a judge is certified on labels that were opened before it existed"
            )
            self.check_record(record)

    def check_record(self, record):
        """Its rows are the unbroken start of the sample, with the labels and the judgements that are stored."""
        body, validation = json.loads(record.body), record.entrant.round
        rows, names = rows_of(record), gathering.pseudonyms(validation.queue)
        keys = rows["items"]["id"]
        ranks = dict(validation.sample.filter(rank__lt=len(keys)).values_list("key", "rank"))
        assert sorted(keys) == sorted(ranks)
        assert len(set(map(number, keys))) == len(keys) == body["n"] + body["n_dropped"]
        extensions = record.look - 1 if validation.design.stop == "at each record" else 0
        assert min(body["n_pos"], body["n_neg"]) >= round(50 * validation.design.growth**extensions)

        stored, written = defaultdict(list), defaultdict(list)
        labels = Assignment.objects.filter(entry__queue=validation.queue, state="labelled").order_by("at", "pk")
        for rank, user_id, [value] in labels.values_list("entry__rank", "annotator__user", "values"):
            stored[rank].append((names[user_id], value))
        for row, *label in zip(*map(rows["labels"].get, ("item", "rater", "value")), strict=True):
            written[ranks[keys[row]]].append(tuple(label))
        for rank, settled in zip(map(ranks.get, keys), rows["items"]["gold"], strict=True):
            first = stored[rank][: validation.design.labels_per_item]
            split = len(first) == validation.design.labels_per_item and not gold.agreed([value for _, value in first])
            assert written[rank] == stored[rank][: len(first) + split]
            values = [value for _, value in written[rank]]
            assert settled in ([gold.agreed(values)] if gold.agreed(values) else values or [None])

        own = rows["judgements"][[judge["name"] for judge in body["judges"]].index(body["judge"])]
        judgements = judging.judgements(record.entrant.run, keys)
        assert own["value"] == [judgements[item_id].value for item_id in keys]
