"""The report's end: how the sample was drawn, what was dropped, who saw what, and which judge this is."""

from typing import NamedTuple

from blindcheck.records.figures import own_judge
from blindcheck.records.words import OTHER_NAMES, Record, clusters, counted, listed, not_applicable
from blindcheck.report.parts import Cell, Grid, Row, count, level, moment
from blindcheck.report.sections import cost


class Fact(NamedTuple):
    name: str
    text: str
    style: str = ""  # "code" for a hash, "typed" for text whose line breaks matter.


def sample_facts(record: Record) -> list[Fact]:
    sample, history = record["sample"], record["history"]
    size = f" ({counted(sample['dataset_size'], 'item')})" if sample["dataset_size"] else ""
    dropped = "; ".join(f"{each['reason']} ({each['n']:,})" for each in sample["dropped"])
    annotator = "simulated annotator" if history["simulated"] else "annotator"
    labels = f"{sample['n_labels']:,} by {counted(sample['n_annotators'], annotator)}"
    extras = {"tie-break": sample["n_tie_breaks"], "skip": sample["skips"]}
    labels += (
        f", with {listed([counted(n, name) for name, n in extras.items() if n])}." if any(extras.values()) else "."
    )
    if sample["n_drawn"]:
        labels += f" A seeded draw settled {counted(sample['n_drawn'], 'item')} on which they stayed split."
    passed = sample.get("passed_over", 0)
    facts = [
        Fact("Dataset", sample["dataset"] and sample["dataset"] + size),
        *(Fact("File", _file(each)) for each in sample["files"]),
        Fact("Sample", _drawing(record)),
        Fact("Clusters", clusters(record)),
        Fact("Passed over", f"{counted(passed, 'item')} that an earlier sample or file had held." if passed else ""),
        Fact("Registered", sample["registered_at"] and moment(sample["registered_at"])),
        Fact("Labels", labels),
        Fact("Dropped", f"{counted(record['n_dropped'], 'item')}: {dropped}." if dropped else "No item."),
        Fact("Not applicable", not_applicable(record)),
        Fact("Criteria", _criteria(record)),
        Fact("Attempt", _attempt(history)),
        Fact("Judges measured", f"{history['judges_measured']:,} on these labels."),
        Fact("Earlier records", " ".join(history["earlier_records"]), "code"),
        Fact("Who had read them", listed(history["read_by"]) or "No annotator." * bool(history["earlier_records"])),
        Fact("Revealed early", "" if history["labels_imported"] else _unsealed(history)),
    ]
    return [fact for fact in facts if fact.text]


def strata(record: Record) -> Grid | None:
    listing = record["sample"]["strata"]
    if not listing or listing[0]["pool"] is None:
        return None
    rows = [
        Row(
            Cell(each["name"]),
            [count(each["pool"]), count(each["n"]), Cell(f"{each['pool'] / each['n']:,.1f}" if each["n"] else "–")],
        )
        for each in listing
    ]
    note = "The weight is how many items of the pool each labelled item stands for."
    return Grid("Stratum", ["In the pool", "Labelled", "Weight"], rows, note)


def judge_facts(record: Record) -> list[Fact]:
    config, spent, method = record["config"], own_judge(record)["cost"], record["method"]
    facts = [Fact("Judge", record["judge"])]
    if (question := record.get("question")) and question["wording"] != (config and config["rubric"]):
        facts.append(Fact("People were asked", question["wording"], "typed"))
    if config:
        asked = f"{config['mode']} mode, {counted(config['orders'], 'order')}, {counted(config['draws'], 'draw')} each"
        heat = "" if config["temperature"] is None else f", temperature {config['temperature']:g}"
        facts += [Fact("Model", f"{config['model']}: {asked}{heat}"), Fact("Question", config["rubric"], "typed")]
        facts += [Fact(f"Question {each['name']}", each["rubric"], "typed") for each in config.get("questions", ())]
    facts += [
        Fact("Served as", ", ".join(record["served_models"])),
        Fact(
            "Cost",
            f"{cost(spent).text.capitalize()}, {cost(spent).detail}, for the record's items, reused replies included"
            if spent
            else "",
        ),
        Fact("Other names", OTHER_NAMES),
        Fact("Judge's hash", record["config_hash"], "code"),
        Fact("Record's hash", record["hash"], "code"),
        Fact("Signer", record["signature"]["signer"], "code"),
        Fact(
            "Method", "Version {version}: {0} intervals, {draws:,} draws, seed {seed}.".format(level(record), **method)
        ),
    ]
    return [fact for fact in facts if fact.text]


def _file(file: Record) -> str:
    content = f" Its content's hash begins {file['content_hash'][:12]}." if file["content_hash"] else ""
    return f"{file['name']}: {file['n']:,} labelled of {counted(file['size'], 'item')}.{content}"


def _drawing(record: Record) -> str:
    sample = record["sample"]
    weighted = " Every figure is weighted, so that it speaks for all the items and not for the sample alone."
    if record["history"]["labels_imported"]:
        return f"{counted(record['n'], 'item')}, chosen by the importer." + weighted * sample["weighted"]
    how = f"stratified by the calls of {sample['stratified_by']}" if sample["stratified_by"] else "drawn at random"
    seed = "" if sample["seed"] is None else f" (seed {sample['seed']})"
    return (
        f"{counted(record['n'], 'item')}, {how}{seed}, with at least {sample['min_per_class']:,} needed on each side."
        + weighted * sample["weighted"]
    )


def _criteria(record: Record) -> str:
    if record.get("provisional"):
        return "None were applied, since there are too few labels."
    if not record["criteria"]:
        return "None were set."
    when = "Registered before the first label" if record["criteria"]["registered"] else "Not registered beforehand"
    text = f"{when}. Decided on {level(record)} intervals"
    if check := record["history"].get("check"):
        stricter = " Later checks are stricter, since each is one more chance to pass by luck." * (check > 1)
        return f"{text}, at check {check}.{stricter}"
    if (check := record["history"]["look"]) > 1:
        return f"{text}, at check {check} of 3. Each check is stricter, since it is one more chance to pass by luck."
    return f"{text}."


def _attempt(history: Record) -> str:
    """Of imported labels, nobody here knows what was tried on them or who gave them."""
    if "attempt" not in history or history["labels_imported"]:
        return ""
    author = "also labelled some" if history["author_labelled"] else "labelled none"
    return f"Attempt {history['attempt']} on these labels. Whoever saved this judge {author} of these items."


def _unsealed(history: Record) -> str:
    events = [f"By {each['who']}, {moment(each['at'])}." for each in history["unsealed"]]
    events += ["The command line had printed verdicts on some of these items."] * history["printed"]
    return " ".join(events) or "By nobody. The verdicts stayed hidden while people labelled."
