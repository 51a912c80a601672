"""How long a dataset's pages and its searches take on the server.

Run `python -m benchmarks.search`, or `python -m tests.services python -m benchmarks.search` for PostgreSQL. The items
are made up: 490 characters each, and every second one in Cyrillic.
"""

import argparse
import json
import statistics
import time

from benchmarks import in_process
from benchmarks.importing import items

CYRILLIC = str.maketrans("etaoinshrdlu", "етаоинсжрдлу")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    count = parser.parse_args().items
    with in_process.installation():
        report(count)


def report(count: int) -> None:
    from django.core.files.uploadedfile import SimpleUploadedFile

    from blindcheck_server import store
    from labelling import importing
    from tests.cast import Cast, client_of
    from validation.browsing import BlindDataset

    store.migrate()
    cast, rows = Cast(), list(items(count))
    for row in rows[1::2]:
        row |= {column: row[column].translate(CYRILLIC) for column in ("question", "answer")}
    upload = SimpleUploadedFile("items.jsonl", "\n".join(map(json.dumps, rows)).encode())
    dataset = importing.start_import(actor=cast.lead, project=cast.project, upload=upload)
    importing.run_import(dataset.pk)
    dataset.refresh_from_db()
    client, path = client_of(cast.lead), f"/projects/{cast.project.pk}/datasets/{dataset.pk}/"

    def timed(work) -> tuple[float, float]:
        began, processor = time.perf_counter(), time.process_time()
        work()
        return 1000 * (time.perf_counter() - began), 1000 * (time.process_time() - processor)

    def show(title: str, address: str = "", **query: object) -> None:
        def ask() -> None:
            assert b"Reading the items" not in (response := client.get(path + address, query)).content
            assert response.status_code == 200

        wall, processor = zip(*(timed(ask) for _ in range(5)), strict=True)
        print(f"| {title} | {statistics.median(wall):.0f} | {statistics.median(processor):.0f} |")

    print(f"| {count:,} items | ms | Processor ms |\n|---|--:|--:|")
    show("The first page")
    show("The last page", page=count)
    show("One item", f"items/{count}/")
    wall, processor = timed(lambda: BlindDataset(dataset, cast.lead).index.prepare(3600))
    print(f"| Preparing for the first search, once | {wall:.0f} | {processor:.0f} |")
    last = rows[-1]["answer"].upper().split()
    show("A word that no item has", q="Zyzzyva")
    show("A letter that half have", q="E")
    show("Three Cyrillic words, in capitals", q=" ".join(last[1:4]))
    show("A phrase", q=f'"{" ".join(last[1:6])}"')
    show("Ten common letters", q="e t a o i n s h r d")
    show("One item among a search's matches", f"items/{count}/", q=last[1])


if __name__ == "__main__":
    main()
