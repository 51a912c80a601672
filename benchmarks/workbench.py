"""Server time of the workbench's pages on many open items: `python -m benchmarks.workbench [--items N]`.

The items are made up, five to a cluster, and the labels and verdicts are simulated. Two versions are measured on one
opened validation, while another validation runs.
"""

import argparse
import statistics
import time
from importlib import import_module

from benchmarks import in_process
from tests.endpoint import serve

REPEATS = 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    count = parser.parse_args().items
    with in_process.installation():
        import_module("blindcheck_server.store").migrate()
        with serve(import_module("tests.scene").mostly_right, keep=False) as endpoint:
            report(*build(endpoint, count))


def build(endpoint, count: int):
    """The lead, and the addresses to time by their titles."""
    from tests.cast import Cast
    from tests.scene import Scene, items, judge_who_errs
    from tests.validation.workbench.bench import measured, suggestion_for, url
    from validation.rounds import actions, snapshots

    snapshots.GRACE *= 0
    scene = Scene(Cast(), endpoint)
    rows = [row | {"question": f"Question {number // 5}?"} for number, row in enumerate(items(count))]
    dataset = scene.cast.dataset(rows)
    import_module("labelling.importing").run_import(dataset.pk)
    dataset.refresh_from_db()
    first = scene.judge()
    validation = scene.start(dataset=dataset, judges=[first], size=count)
    while scene.label(validation):
        validation = scene.work(validation)
    actions.open_round(actor=scene.lead, round=scene.work(validation))
    measured(scene, first)
    endpoint.respond = judge_who_errs(every=9)
    second = scene.judge(after=first, rubric="Which one is right?")
    suggestion = suggestion_for(scene, second)
    scene.start(items(start=10**6), judges=[second])
    return scene.lead, {
        "The workbench, one version": url(first),
        "The workbench, against another version": url(second),
        "The last page of all its items": url(second, "?show=all&page=9999"),
        "A suggestion": f"/projects/{first.project_id}/workbench/suggestions/{suggestion.pk}/",
        "Choosing a judge": f"/projects/{first.project_id}/workbench/?new",
    }


def report(lead, addresses: dict[str, str]) -> None:
    client = import_module("tests.cast").client_of(lead)
    print(f"| Page | Median of {REPEATS}, ms | Of which on the processor |\n|---|--:|--:|")
    for title, address in addresses.items():
        waited, worked = [], []
        for _ in range(REPEATS):
            began, used = time.perf_counter(), time.process_time()
            assert client.get(address).status_code == 200
            waited.append(1000 * (time.perf_counter() - began))
            worked.append(1000 * (time.process_time() - used))
        print(f"| {title} | {statistics.median(waited):.0f} | {statistics.median(worked):.0f} |")


if __name__ == "__main__":
    main()
