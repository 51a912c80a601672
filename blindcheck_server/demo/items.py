"""Questions to a shop's assistant, each with one right and one wrong reply. Anyone can tell which is which."""

import random
from collections.abc import Callable
from typing import NamedTuple

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
GOODS = ("mugs", "candles", "notebooks", "towels", "plates", "pencils", "vases", "bowls", "lamps", "spoons", "baskets")
OPENINGS = ("", "", "Happy to help! ", "Thanks for asking. ", "Good question. ")
CLOSINGS = ("", "", " Is there anything else I can do for you?", " Do let us know if you need anything more today.")


class Question(NamedTuple):
    text: str
    reply: str  # With a place for the answer.
    right: object
    wrong: object


def generate(count: int, seed: int) -> list[dict[str, str]]:
    """Rows with two hidden columns: the topic, and which reply is right."""
    rng = random.Random(seed)
    rows: dict[str, dict[str, str]] = {}
    while len(rows) < count:
        topic = rng.choice(list(TOPICS))
        question = TOPICS[topic](rng, rng.choice(GOODS))
        right, wrong = rng.sample(["reply_a", "reply_b"], 2)
        replies = {
            column: rng.choice(OPENINGS) + question.reply.format(answer) + rng.choice(CLOSINGS)
            for column, answer in sorted({right: question.right, wrong: question.wrong}.items())
        }
        rows[question.text] = {"question": question.text, **replies, "topic": topic, "right": right}
    return [{"id": f"q{number}", **row} for number, row in enumerate(rows.values(), 1)]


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
