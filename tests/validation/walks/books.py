"""A walk's own books of what people did and saw, and the promises that the databases are held to by them."""

import json
import re
from collections import Counter, defaultdict
from contextlib import contextmanager

from blindcheck import gold
from blindcheck.records.verify import verify
from judging import queries as judging
from judging.models import Judge
from labelling.models import Annotator, Assignment, Entry, Queue
from tests.scene import ids
from tests.validation.walks.tasks import BENCH_MODEL
from validation.models import OpenedItem, Record, Round
from validation.rounds import gathering
from validation.rules.history import UNDER_WAY

QUEUE_STATES = {"paused": {"paused"}, "recorded": {"closed"}, "finished": {"closed"}, "cancelled": {"cancelled"}}


def number(item_id):
    """An item's content, which is the same in every file that has it."""
    return int(re.search(r"\d+", item_id)[0])


def items_in(text):
    return set(map(int, re.findall(r"Question (\d+)\?", text)))


def note_of(round):
    """Every label has this as its note, so that wherever a note turns up, it says which round it came from."""
    return f"NOTE-OF-{round.pk}."


def rounds_in(text):
    return set(map(int, re.findall(r"NOTE-OF-(\d+)", text)))


class Books:
    def __init__(self):
        self.seen = defaultdict(set)  # By user id: the items on which they were given a verdict or another's label.
        self.opened = set()  # The items that anyone was shown beside a label.
        self.could_have_shaped = {}  # By judge: the items that had been opened when it first existed.
        self.answers = {}  # By token: its queue, the last answer that the desk took, and whether it was given blind.
        self.bodies = {}  # By record: its JSON when first seen.
        self.open_rounds = set()  # The ids of the pilots that have ended, and of what someone has asked to open.
        self.open_items = set()  # The items that have had a label in one of those.
        self.reached = Counter()  # How often the walk came to each thing that a promise is about.

    def note_shown(self, user, shown):
        """Items beside their labels."""
        self.note_new_judges()
        self.seen[user.pk] |= shown
        self.opened |= shown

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
            _, given, blind = self.answers.get(token, (None, [], False))
            assert values == given or (state == "cannot" and not blind), "an answer was changed"
            assert blind or state != "labelled", "a label counts that was not given blind"
        counted = Counter()
        for queue_id, answered in Annotator.objects.exclude(queue__in=going).values_list("queue", "answered"):
            counted[queue_id] += answered
        assert counted == Counter(answer[0] for answer in self.answers.values()), "an answer was miscounted"

    def check_pilots(self):
        for pilot in Round.objects.filter(kind=Round.Kind.PILOT):
            assert pilot.state != "recorded" and not pilot.entrants.exists(), "a pilot made a record"
            assert not (pilot.state in UNDER_WAY and pilot.history.opened), "a pilot opened before it ended"

    def check_ended_pilots(self):
        """Call it once the worker has had its turn."""
        for pilot in Round.objects.filter(kind=Round.Kind.PILOT, state="finished"):
            labelled = Assignment.objects.filter(entry__queue=pilot.queue_id, state="labelled")
            positions = OpenedItem.objects.filter(event__round=pilot).values("position")
            opened = set(pilot.sample.filter(position__in=positions).values_list("rank", flat=True))
            assert opened >= set(labelled.values_list("entry__rank", flat=True)), "a pilot ended and did not open"
            self.reached["pilots"] += 1

    def check_only_open(self, text, where):
        """Neither the items nor the notes in it may be those of closed rounds alone."""
        self.open_rounds |= set(Round.objects.filter(state="finished").values_list("pk", flat=True))
        queues = list(Round.objects.filter(pk__in=self.open_rounds).values_list("queue_id", flat=True))
        labelled = Assignment.objects.filter(entry__queue__in=queues, state="labelled")
        self.open_items |= set(map(number, labelled.values_list("entry__item__key", flat=True)))
        assert items_in(text) <= self.open_items, f"a closed round's item reached {where}"
        assert rounds_in(text) <= self.open_rounds, f"a closed round's note reached {where}"
        self.reached[f"notes at {where}"] += bool(rounds_in(text))

    def check_requests(self, requests):
        """Empties the endpoint's list of them. Other judges are asked about closed items, but get no note."""
        for_workbench = [each for each in requests if each["model"] == BENCH_MODEL]
        assert not rounds_in(json.dumps([each for each in requests if each["model"] != BENCH_MODEL]))
        self.check_only_open(json.dumps(for_workbench), "the endpoint")
        requests.clear()

    @contextmanager
    def changing_no_record(self):
        """Nor any label or gold, from which a later record could be built."""

        def stored():
            columns = {Record: ["body"], Entry: ["state", "golds"], Assignment: ["state", "values"]}
            return [list(model.objects.order_by("pk").values_list(*names)) for model, names in columns.items()]

        before = stored()
        yield
        is_unchanged = stored() == before
        assert is_unchanged, "practice or a correction changed what a record rests on"

    def check_new_records(self):
        self.note_new_judges()
        for pk, body in Record.objects.filter(pk__in=self.bodies).values_list("pk", "body"):
            assert body == self.bodies[pk], "a record has changed"
        for record in Record.objects.exclude(pk__in=self.bodies).exclude(entrant__round__state="deleting"):
            self.bodies[record.pk] = record.body
            self.reached["records"] += 1
            body = json.loads(record.body)
            assert verify(body, record.entrant.judge.config).holds
            shaping = self.could_have_shaped[self.identity(record.entrant.judge)]
            assert record.tuned == body["tuned"]
            assert record.tuned or shaping.isdisjoint(map(number, ids(record))), (
                "a judge is certified on labels that were opened before it existed"
            )
            self.check_record(record)

    def check_record(self, record):
        parts, validation = record.parts(), record.entrant.round
        assert len(parts) == len(validation.design.questions)
        for place, question in enumerate(validation.design.questions):
            self.check_part(record, place, parts[question.name] if len(parts) > 1 else next(iter(parts.values())))

    def check_part(self, record, place, body):
        """Its rows are the unbroken start of the sample, with the labels and the judgements that are stored."""
        validation = record.entrant.round
        rows, names = body["rows"], gathering.pseudonyms(validation.queue)
        keys = rows["items"]["id"]
        ranks = dict(validation.sample.filter(rank__lt=len(keys)).values_list("key", "rank"))
        assert sorted(keys) == sorted(ranks)
        assert len(set(map(number, keys))) == len(keys) == body["n"] + body["n_dropped"]
        extensions = record.look - 1 if validation.design.stop == "at each record" else 0
        assert min(body["n_pos"], body["n_neg"]) >= round(50 * validation.design.growth**extensions)

        stored, written = defaultdict(list), defaultdict(list)
        labels = Assignment.objects.filter(entry__queue=validation.queue, state="labelled").order_by("at", "pk")
        for rank, user_id, values in labels.values_list("entry__rank", "annotator__user", "values"):
            stored[rank].append((names[user_id], values[place]))
        for row, *label in zip(*map(rows["labels"].get, ("item", "rater", "value")), strict=True):
            written[ranks[keys[row]]].append(tuple(label))
        for rank, settled in zip(map(ranks.get, keys), rows["items"]["gold"], strict=True):
            first = stored[rank][: validation.design.labels_per_item]
            split = len(first) == validation.design.labels_per_item and not gold.agreed([value for _, value in first])
            assert written[rank] == stored[rank][: len(first) + split]
            values = [value for _, value in written[rank]]
            assert settled in ([gold.agreed(values)] if gold.agreed(values) else values or [None])

        own = rows["judgements"][[judge["name"] for judge in body["judges"]].index(body["judge"])]
        judgements = judging.judgements(record.entrant.run, keys, validation.judge_questions[place])
        assert own["value"] == [judgements[item_id].value for item_id in keys]
