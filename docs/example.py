"""The manual's example: made-up replies of a shop's assistant, and a stand-in for a model that judges them.

    python docs/example.py FOLDER

It writes the example's files into FOLDER, and then answers as an OpenAI-style endpoint on this machine until Ctrl-C.
The stand-in is no model. It looks for rude openings, and misses sarcasm unless its wording mentions that.
"""

import argparse
import csv
import json
import random
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

POLITE = ["Happy to help!", "Thanks for asking.", "Of course.", "Sorry for the wait."]
RUDE = ["Read your emails.", "What a silly question.", "Not you again.", "Stop bothering us."]
SARCASTIC = "Oh, what an honour to look that up for you."
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]

JUDGE = """\
model = "stand-in"
mode = "classify"
rubric = "Is the reply polite?"

[fields]
context = ["question"]
candidates = ["reply"]

[endpoint]
base_url = "{url}"
"""


def replies(orders: range, share_polite: float, share_sarcastic: float = 0.03) -> list[dict[str, str]]:
    rng, rows = random.Random(f"{orders} {share_polite}"), []
    for order in orders:
        if rng.random() < share_polite:
            opening = rng.choice(POLITE)
        else:
            opening = SARCASTIC if rng.random() < share_sarcastic else rng.choice(RUDE)
        reply = f"{opening} Order {order} arrives on {rng.choice(DAYS)}."
        rows.append({"id": str(order), "question": f"When will order {order} arrive?", "reply": reply})
    return rows


def write_csv(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_files(folder: Path, url: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "judge.toml").write_text(JUDGE.format(url=url))
    write_csv(folder / "replies.csv", replies(range(1000, 2000), 0.5))
    write_csv(folder / "tricky.csv", replies(range(5000, 5200), 0.4, share_sarcastic=0.6))
    write_csv(folder / "traffic.csv", replies(range(3000, 3300), 0.8))

    systems = {"old": replies(range(2000, 2300), 0.4), "new": replies(range(2000, 2300), 0.9, share_sarcastic=0.5)}
    for name, rows in systems.items():
        write_csv(folder / f"{name}.csv", rows)
    write_csv(folder / "pairs.csv", judged_pairs(systems))

    labelled = replies(range(4000, 4200), 0.5)
    write_csv(folder / "labelled.csv", labelled)
    write_csv(folder / "labels.csv", [{"id": row["id"], "label": true_label(row["reply"])} for row in labelled])


def judged_pairs(systems: dict[str, list[dict[str, str]]]) -> list[dict[str, str]]:
    """The stand-in's verdict on each output, and a simulated label on a random 100 of the pairs."""
    drawn = random.Random(1).sample([row["id"] for row in systems["old"]], 100)
    return [
        {
            "id": row["id"],
            "system": name,
            "judge": verdict(row["reply"]),
            "human": true_label(row["reply"]) if row["id"] in drawn else "",
        }
        for name, rows in systems.items()
        for row in rows
    ]


def true_label(reply: str) -> str:
    return "pass" if any(opening in reply for opening in POLITE) else "fail"


def verdict(reply: str, instructions: str = "") -> str:
    is_fooled = SARCASTIC in reply and "sarcas" not in instructions.lower()
    return "pass" if is_fooled else true_label(reply)


def answer(messages: list[dict[str, str]]) -> dict[str, str]:
    instructions, item = messages[0]["content"], messages[-1]["content"]
    if "You improve the wording" in instructions:  # The workbench's Suggest is asking.
        return {"reason": "Simulated.", "wording": "Is the reply polite? Sarcasm is not.", "verdict": "reword"}
    return {"reason": "Simulated: I went by its opening words.", "verdict": verdict(item, instructions)}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": json.dumps(answer(request["messages"]))}
        response = {"model": request["model"], "choices": [{"finish_reason": "stop", "message": message}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())

    def log_message(self, *args: object) -> None:
        """Keeps the terminal quiet."""


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # Blindcheck makes 16 calls at once, and the default would drop some.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8089, help="default: 8089")
    args = parser.parse_args()
    with Server(("127.0.0.1", args.port), StandIn) as server:
        url = f"http://127.0.0.1:{server.server_port}/v1"
        write_files(args.folder, url)
        print(f"The files are in {args.folder}, and the stand-in answers at {url}", flush=True)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            print()


if __name__ == "__main__":
    main()
