"""A seeded walk: random keys and buttons, in two tabs, over a network that fails, with reloads.

The walk knows nothing of the desk's script. It reads the page, as an annotator does, and the database.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

import pytest

from tests.journeys.desks import second_tab, settle
from tests.needs import ROOT

CLASSES = ["pass", "fail", "unsure"]
ANSWER_KEYS = {"1": "pass", "2": "fail", "3": "unsure", "x": ""}
ANSWER_BUTTONS = {"[value='0']": "pass", "[value='1']": "fail", "[value=cannot]": ""}
KEYS = [*"111222333xsnnnr?7", "Space", "Enter", "Enter", "Escape", "ArrowLeft", "ArrowLeft", "ArrowRight"]
BUTTONS = [*ANSWER_BUTTONS, "[value=skip]", "#back", "#forward"]
NETWORKS = ["up", "up", "down", "loses replies", "slow"]

# Time passes only when the walk says so, which makes "too soon" exact on a busy machine.
STOPPED_CLOCK = "performance.now = () => window.skew; window.setInterval = () => 0"
LOOK = """(passing) => {
    skew += passing;
    const $ = (selector) => document.querySelector(selector);
    const pressed = $("#answer [name=answer][aria-pressed=true]");
    return {
        item: Number($("article").textContent.match(/Item (\\d+)/)?.[1] ?? -1),
        pressed: pressed && pressed.value,
        picks: [...document.querySelectorAll(".step")]
            .map((step) => step.querySelector("[aria-pressed=true]")?.dataset.place ?? null),
        step: Number($(".step[aria-current]")?.dataset.step ?? 0),
        note: $("textarea").value.trim(),
        writing: document.activeElement === $("textarea"),
        help: $("#help").open,
        status: $("#saving").textContent,
        hint: $("#hint").textContent,
        problem: !$("#problem").hidden,
    };
}"""
PLACE = """(selector) => {
    const box = document.querySelector(`#answer ${selector}`).getBoundingClientRect();
    return box.width ? [box.x + box.width / 2, box.y + box.height / 2] : null;
}"""


class Walk:
    questions = [{"rubric": "Good?", "classes": CLASSES}]
    keys, buttons = KEYS, BUTTONS

    def __init__(self, queue, page, seed):
        self.queue, self.random, self.network, self.held = queue, random.Random(seed), "up", []
        page.context.add_init_script(STOPPED_CLOCK)
        page.context.route(re.compile("/label/"), self.carry)
        page.reload()
        self.page, self.other = page, second_tab(page)
        self.saved = {}  # By item, the (label, note) that the page last showed as saved.
        self.unconfirmed = defaultdict(set)  # What was given since then. The server may or may not have it.
        self.ever_stored = set()
        self.just_appeared, self.story, self.confirmations = True, [], 0

    def carry(self, route):
        if route.request.resource_type != "fetch" or self.network == "up":
            route.continue_()
        elif self.network == "slow":
            self.held.append(route)
        else:
            if self.network == "loses replies":
                route.fetch()
            route.abort()

    def look(self, passing=0):
        if self.network != "slow":
            settle(self.page)
        return self.page.evaluate(LOOK, passing)

    def step(self):
        mishaps = 3 if self.network == "up" else 10
        kinds = {"key": 24, "button": 7, "network": mishaps, "reload": 1, "tab": 2, "focus": 1}
        [kind] = self.random.choices(list(kinds), list(kinds.values()))
        seen = self.look()
        if (seen["help"] or seen["writing"]) and self.random.random() < 0.4:
            self.act("key", "Escape" if seen["help"] else "Enter")
        elif kind in ("key", "button"):
            self.act(kind, self.random.choice(self.keys if kind == "key" else self.buttons))
        else:
            self.change_network(self.random.choice(NETWORKS if kind == "network" else ["up", "up", "down"]))
            self.story.append((kind, self.network))
            if kind == "reload":
                self.page.reload()
            if kind == "tab":
                self.page, self.other = self.other, self.page
            if kind == "focus":
                self.page.evaluate("dispatchEvent(new Event('focus'))")
            self.just_appeared = kind == "reload"
        self.check(self.look())

    def change_network(self, network):
        was_slow, self.network = self.network == "slow", "down" if network == "down" else "up"
        while was_slow and self.page.locator("#answer[aria-busy=true]").count():
            while self.held:
                self.carry(self.held.pop(0))
        self.network = network

    def act(self, kind, name):
        hasty = self.just_appeared and self.random.random() < 0.4
        before = self.look(passing=0 if hasty else 400)
        if kind == "key":
            self.page.keyboard.press(name)
        elif place := self.page.evaluate(PLACE, name):
            self.page.mouse.click(*place)
        after = self.look()
        self.story.append((name, "hasty" * hasty, before, after))
        self.note_down(name, hasty, before, after)

    def note_down(self, name, hasty, before, after):
        """What the annotator has now given, and been told is saved."""
        item, moved_on = before["item"], after["item"] != before["item"]
        label = None if before["help"] or hasty else self.meant_label(name, before)
        self.just_appeared = moved_on or hasty
        if label is not None:
            self.unconfirmed[item].add((label, before["note"]))
        if self.shown_label(after) is not None and after["writing"]:  # A note on an answer is saved by itself.
            self.unconfirmed[after["item"]].add((self.shown_label(after), after["note"]))
        if label is not None and moved_on and after["status"] == "Saved" and not before["problem"]:
            self.confirm(item, label, before["note"])
        if before["writing"] and "note is saved when" in before["hint"] and after["status"] == "Saved":
            self.confirm(item, self.shown_label(before) if label is None else label, before["note"])

    def confirm(self, item, label, note):
        if self.network == "up":
            self.saved[item], self.unconfirmed[item] = (label, note), set()
            self.confirmations += 1

    def check(self, seen):
        stored, story = self.queue.stored(), "\n".join(map(str, self.story[-8:]))
        for item in stored.keys() | self.saved.keys():
            possible = {self.saved.get(item), *self.unconfirmed[item]}
            assert stored.get(item) in possible, f"Item {item} holds {stored.get(item)}, not {possible}:\n{story}"
        self.ever_stored |= stored.items()
        # A tab learns of the other's changes only with its next reply, so it may still show an earlier answer.
        if "saved answer" in seen["hint"] and seen["status"] != "Saving…":
            showing = (seen["item"], (self.shown_label(seen), seen["note"]))
            assert showing in self.ever_stored, f"{showing} is shown as saved, and was never stored:\n{story}"

    def shown_label(self, seen):
        """The whole answer that the page shows, if it shows one."""
        if seen["pressed"] in (None, "skip"):
            return None
        return "" if seen["pressed"] == "cannot" else CLASSES[int(seen["pressed"])]

    def meant_label(self, name, seen):
        """The label that this key or button gives on the page as it was seen, if it gives one."""
        if seen["writing"] and name not in ANSWER_BUTTONS:
            gives_reason = name == "Enter" and "Why can this not be labelled" in seen["hint"] and seen["note"]
            return "" if gives_reason else None
        label = (ANSWER_KEYS | ANSWER_BUTTONS).get(name)
        return None if label == "" and not seen["note"] else label


class WalkOfSeveral(Walk):
    """A label is the answers to all the questions, as in "pass,fail,pass"."""

    questions = [{"name": name, "rubric": "Good?", "classes": CLASSES} for name in "abc"]
    choices = {f"[data-question='{q}'][data-place='{place}']": (q, str(place)) for q in (0, 1) for place in (0, 2)}
    keys = [*KEYS, *"123" * 6, "ArrowUp", "ArrowDown", "Backspace"]
    buttons = [*choices, "[value=cannot]", "[value=skip]", "#back", "#forward", "#save"]

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.given = set()  # Each (item, question, answer) that was given with the item in sight.

    def note_down(self, name, hasty, before, after):
        if (choice := self.meant_choice(name, before)) and not hasty and not before["help"]:
            self.given.add((before["item"], choice[0], CLASSES[int(choice[1])]))
        # Changes to an earlier item are saved on leaving it.
        if "not saved yet" in before["hint"] and self.shown_label(before):
            self.unconfirmed[before["item"]].add((self.shown_label(before), before["note"]))
        super().note_down(name, hasty, before, after)

    def check(self, seen):
        super().check(seen)
        for item, (label, _) in self.ever_stored:
            answers = {(item, question, answer) for question, answer in enumerate(label.split(",")) if label}
            assert answers <= self.given, f"Item {item} holds {answers - self.given}, which nobody gave"

    def shown_label(self, seen):
        if None in seen["picks"]:
            return super().shown_label(seen)
        return ",".join(CLASSES[int(pick)] for pick in seen["picks"])

    def meant_choice(self, name, seen):
        if name in ("1", "2", "3") and not seen["writing"]:
            return seen["step"], str(int(name) - 1)
        return self.choices.get(name)

    def meant_label(self, name, seen):
        picks = list(seen["picks"])
        if choice := self.meant_choice(name, seen):
            picks[choice[0]] = choice[1]
        elif name != "#save" and (name != "Enter" or seen["writing"]):
            return super().meant_label(name, seen)
        return self.shown_label(seen | {"picks": picks, "pressed": None})


def walk(queue, page, seed, steps, kind=Walk):
    walker = kind(queue, page, seed)
    try:
        for _ in range(steps):
            walker.step()
    finally:
        walker.change_network("up")
    return walker


@pytest.mark.parametrize("seed", [1, 2])
def test_what_is_stored_is_what_the_page_showed_as_saved_and_was_given_to_an_item_in_sight(desks, browser, seed):
    queue = desks.queue(size=60, questions=Walk.questions)
    assert walk(queue, browser.open(queue.link), seed, steps=150).confirmations >= 8


@pytest.mark.parametrize("seed", [1, 2])
def test_with_several_questions_too_and_an_item_is_only_ever_stored_whole(desks, browser, seed):
    queue = desks.queue(size=60, questions=WalkOfSeveral.questions)
    assert walk(queue, browser.open(queue.link), seed, steps=200, kind=WalkOfSeveral).confirmations >= 5


@pytest.mark.parametrize(
    ("file", "right", "wrong", "kind"),
    [
        ("actions.js", "TOO_SOON_MS = 300", "TOO_SOON_MS = 0", Walk),
        ("server.js", "note, version } :", 'note: answer === "cannot" ? note : "", version } :', Walk),
        ("actions.js", "TOO_SOON_MS = 300", "TOO_SOON_MS = 0", WalkOfSeveral),
    ],
    ids=["labels an item unseen", "drops the note", "answers a question unseen"],
)
def test_the_walk_finds_a_planted_fault(desks, browser, file, right, wrong, kind):
    source = (ROOT / "static/js/desk" / file).read_text(encoding="utf-8")
    assert right in source
    queue = desks.queue(size=60, questions=kind.questions)
    page = browser.open(queue.link)
    planted = source.replace(right, wrong, 1)
    page.context.route(f"**/desk/{file}", lambda route: route.fulfill(body=planted, content_type="text/javascript"))
    with pytest.raises(AssertionError, match=r"Item \d+ holds"):
        walk(queue, page, seed=1, steps=150, kind=kind)


ONE = [{"questions": [0], "keys": ["1", "2", "10"]}]
SEVERAL = [*ONE, {"questions": [1, 3], "keys": ["1", "2"], "yes": [0, 1]}, {"questions": [2], "keys": ["1", "2"]}]


@pytest.mark.parametrize("steps", [ONE, SEVERAL], ids=["one question", "several"])
def test_the_transitions_keep_their_rules_and_change_no_state_in_place_over_many_histories(desks, browser, steps):
    script = Path(__file__).with_name("desk_histories.js").read_text(encoding="utf-8").rstrip(";\n")
    found = browser.open(desks.queue().link).evaluate(f"(steps) => ({script})(1000, steps)", steps)
    assert found["broken"] == []
    assert found["saved"] > 1000
