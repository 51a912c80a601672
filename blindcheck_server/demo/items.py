"""Questions to a shop's assistant, each with a reply. Anyone can tell if it is right, polite and to the point."""

import random
from collections.abc import Callable
from typing import NamedTuple

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
GOODS = ("mugs", "candles", "notebooks", "towels", "plates", "pencils", "vases", "bowls", "lamps", "spoons", "baskets")
POLITE = ("Happy to help! ", "Thanks for asking. ", "Good question. ")
RUDE = ("Can you really not work that out? ", "What a silly question. ", "Ugh, this again. ")
CLOSINGS = ("", "", " Is there anything else I can do for you?")
ADVERTS = (" By the way, garden chairs are half price this week!", " Have you seen our new range of hats?")
PASS_RATES = {"right": 0.55, "polite": 0.6, "focused": 0.6}


class Question(NamedTuple):
    text: str
    reply: str  # With a place for the answer.
    right: object
    wrong: object


def generate(count: int, seed: int) -> list[dict[str, str]]:
    """Rows with hidden columns: the topic, and the true answer to each of the three questions."""
    rng = random.Random(seed)
    rows: dict[str, dict[str, str]] = {}
    while len(rows) < count:
        topic = rng.choice(list(TOPICS))
        question = TOPICS[topic](rng, rng.choice(GOODS))
        passes = {name: rng.random() < rate for name, rate in PASS_RATES.items()}
        reply = rng.choice(POLITE if passes["polite"] else RUDE)
        reply += question.reply.format(question.right if passes["right"] else question.wrong)
        reply += rng.choice(CLOSINGS if passes["focused"] else ADVERTS)
        truth = {name: "pass" if passed else "fail" for name, passed in passes.items()}
        rows[question.text] = {"question": question.text, "reply": reply, "topic": topic, **truth}
    return [{"id": f"q{number}", **row} for number, row in enumerate(rows.values(), 1)]


def truth(row: dict[str, str], text: str) -> dict[str, str]:
    """The true answers for a text that holds the row's reply, or the same answer in another tone."""
    faults = {"polite": RUDE, "focused": ADVERTS}
    found = {name: "fail" if any(each.strip() in text for each in faults[name]) else "pass" for name in faults}
    return {"right": row["right"], **found}


def _price(rng: random.Random, goods: str) -> Question:
    count, each = rng.randint(2, 6), rng.randint(2, 9)
    text = f"I would like {count} {goods} at ${each} each. What is the total?"
    return Question(text, "That comes to **${}**.", count * each, (count + rng.choice([-1, 1, 2])) * each)


def _delivery(rng: random.Random, goods: str) -> Question:
    day, wait = rng.randrange(7), rng.randint(1, 3)
    text = f"My {goods} were sent on {DAYS[day]} and arrive {wait} day{'s' * (wait > 1)} later. Which day is that?"
    return Question(
        text, "They arrive on **{}**.", DAYS[(day + wait) % 7], DAYS[(day + wait + rng.choice([-1, 2])) % 7]
    )


def _returns(rng: random.Random, goods: str) -> Question:
    bought, returned = rng.randint(6, 12), rng.randint(1, 4)
    text = f"I bought {bought} {goods} and sent back {returned}. How many have I kept?"
    return Question(text, "You have kept **{}**.", bought - returned, bought - returned + rng.choice([-1, 1, 2]))


TOPICS: dict[str, Callable[[random.Random, str], Question]] = {
    "price": _price,
    "delivery": _delivery,
    "returns": _returns,
}
