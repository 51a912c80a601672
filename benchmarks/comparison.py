"""Server time of a comparison's pages, and the worker's time and memory, on many pairs.

python -m benchmarks.comparison [--pairs N]. The items are made up, and the verdicts are simulated and uploaded, so no
call is made. Memory is Python's own peak, and tracing it makes the worker's steps a few times slower than they are.
"""

import argparse
import statistics
import time
import tracemalloc
from importlib import import_module

from benchmarks import in_process

REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    pairs = parser.parse_args().pairs
    with in_process.installation():
        import_module("blindcheck_server.store").migrate()
        measure(pairs)


def measure(pairs: int) -> None:
    from blindcheck.judges import parse_config
    from judging import actions as judging
    from labelling import importing
    from tests.cast import Cast
    from tests.scene import JUDGE
    from tests.validation.comparing import made
    from validation.comparing import outputs, spot_checks, starting
    from validation.rounds import reconciler
    from validation.rules.comparing import Choices

    cast, datasets, verdicts = Cast(), {}, []
    for system, (name, right) in enumerate({"baseline": 0.70, "other": 0.72}.items()):
        rows = made.outputs(name, pairs, right, start=system * pairs // 100)
        datasets[name] = cast.dataset(rows, f"{name}.jsonl")
        importing.run_import(datasets[name].pk)
        datasets[name].refresh_from_db()
        verdicts += [(outputs.graded_name(row["id"], system), 1, 0, *made.by_first_word(row)) for row in rows]
    config = parse_config(JUDGE | made.GRADING)
    judge = judging.create_judge(project_id=cast.project.pk, name="Judge", config=config, endpoint=None)
    choices = Choices(group_by=("topic",), annotator_ids=(cast.annotator.pk,))
    comparison = starting.start(actor=cast.lead, judge=judge, choices=choices, **datasets)

    print(f"| The worker, on {pairs:,} items a system | Processor, s | Peak, MB |\n|---|--:|--:|")
    work("Matching", comparison)
    judging.import_verdicts(run=comparison.run, rows=verdicts)
    work("Feeding the judge, counting, and starting the spot check", comparison)
    round = spot_checks.require_under_way(comparison)
    reconciler.advance(round)
    made.label(comparison, cast.annotator, 300)
    during = pages(cast, comparison)
    spot_checks.close(round)
    work("The last check", comparison)
    print("\n| Median of five, ms of processor time | While people label | Afterwards |\n|---|--:|--:|")
    for title, after in pages(cast, comparison).items():
        print(f"| {title} | {during[title]:.0f} | {after:.0f} |")


def work(title: str, comparison) -> None:
    from validation.comparing import steps

    state, began = comparison.state, time.process_time()
    tracemalloc.start()
    while comparison.state == state:
        steps.advance(comparison)
        comparison.refresh_from_db()
    print(f"| {title} | {time.process_time() - began:.1f} | {tracemalloc.get_traced_memory()[1] / 1e6:.1f} |")
    tracemalloc.stop()


def pages(cast, comparison) -> dict[str, float]:
    from accounts import links
    from tests.cast import client_of

    lead = client_of(cast.lead, headers={"Authorization": f"Bearer {links.create_token(actor=cast.lead, name='t')}"})
    url, listed = comparison.get_absolute_url(), f"/projects/{cast.project.pk}/comparisons/"
    files = f"baseline={comparison.baseline_dataset_id}&other={comparison.other_dataset_id}"
    addresses = {
        "The list": listed,
        "A new comparison": f"{listed}new/?judge={comparison.judge_id}&{files}",
        "The comparison": url,
        "Its regressions, last page": f"{url}regressions/?page=999999",
        "Its unmatched items": f"{url}unmatched/",
        "The API's comparison": f"/api{url.rstrip('/')}",
    }
    found = {}
    for title, address in addresses.items():
        taken = []
        for _ in range(REPEATS):
            began = time.process_time()
            status = lead.get(address).status_code
            taken.append(1000 * (time.process_time() - began))
            if status != 200:
                raise RuntimeError(f"{title} answered {status}.")
        found[title] = statistics.median(taken)
    return found


if __name__ == "__main__":
    main()
