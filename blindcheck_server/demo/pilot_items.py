"""The items of the demo's pilots. Many replies are blunt, neither friendly nor rude, so people split on those."""

from collections.abc import Sequence

from blindcheck_server.demo import items

COUNT = 60


def generate(others: Sequence[dict[str, str]]) -> list[dict[str, str]]:
    """None of them is among `others`."""
    taken = {row["question"] for row in others}
    rows = [row for row in items.generate(3 * COUNT, seed=2) if row["question"] not in taken][:COUNT]
    for row in rows[::2]:
        reply = row["reply"]
        for opening in (*items.POLITE, *items.RUDE, *items.CLOSINGS):
            reply = reply.replace(opening, "")
        row |= {"reply": reply, "polite": "pass", "manner": "blunt"}
    return [{"manner": "plain to see"} | row for row in rows]
