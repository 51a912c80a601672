import hashlib
from collections import Counter

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from blindcheck import files

# The columns from which the first release took ids.
ID_COLUMNS = ("custom_id", "data.id", "id", "item_id", "itemid", "_id", "uid", "uuid", "sample_id", "example_id")


def describe_datasets(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for dataset in apps.get_model("labelling", "Dataset").objects.filter(state="ready"):
        digest, possible = hashlib.sha256(), list(ID_COLUMNS)
        for position, key, row in dataset.items.order_by("position").values_list("position", "key", "row").iterator(20):
            digest.update(f"{row}\n".encode())
            if position < 200:
                fields = files.load(row)
                possible = [name for name in possible if (files.pick(fields, name) or "").strip() == key]
        dataset.content_hash, dataset.id_column = digest.hexdigest(), possible[0] if possible else ""
        dataset.save()


def index_exposures(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    exposures = apps.get_model("labelling", "Exposure").objects.filter(context__contains=" ").order_by("pk")
    last = 0
    while batch := list(exposures.filter(pk__gt=last).values_list("pk", "user", "candidates", "context")[:2000]):
        counts = Counter(part for *_, context in batch for part in context.split())
        rows = []
        for pk, user_id, candidates, context in batch:
            rarest = min(context.split(), key=counts.__getitem__)
            for part in context.split():
                digest = hashlib.sha256(f"{user_id} {candidates} {part}".encode()).digest()
                rows.append((pk, int.from_bytes(digest[:8], signed=True), part == rarest))
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO labelling_exposurepart (exposure_id, digest, rarest) VALUES (%s, %s, %s)", rows
            )
        last = batch[-1][0]


class Migration(migrations.Migration):
    dependencies = [
        ("labelling", "0002_queue_names_and_cancelling"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="dataset",
            name="lease_until",
        ),
        migrations.AddField(
            model_name="dataset",
            name="content_hash",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="dataset",
            name="file_hash",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="dataset",
            name="held_until",
            field=models.FloatField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="dataset",
            name="holder",
            field=models.CharField(blank=True, editable=False, max_length=32),
        ),
        migrations.AddField(
            model_name="dataset",
            name="id_column",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="dataset",
            name="id_note",
            field=models.TextField(blank=True),
        ),
        migrations.CreateModel(
            name="ExposurePart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BigIntegerField()),
                ("rarest", models.BooleanField()),
                (
                    "exposure",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="labelling.exposure"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["digest", "rarest"], name="exposures_by_part")],
            },
        ),
        migrations.RemoveConstraint(model_name="exposure", name="one_exposure_per_person"),
        migrations.RemoveConstraint(model_name="exposure", name="one_printing"),
        migrations.AddField(model_name="exposure", name="question", field=models.TextField(blank=True)),
        migrations.AddConstraint(
            model_name="exposure",
            constraint=models.UniqueConstraint(
                fields=("user", "candidates", "context", "question"), name="one_exposure_per_person"
            ),
        ),
        migrations.AddConstraint(
            model_name="exposure",
            constraint=models.UniqueConstraint(
                condition=models.Q(("user", None)), fields=("candidates", "context", "question"), name="one_printing"
            ),
        ),
        migrations.RunPython(describe_datasets, migrations.RunPython.noop),
        migrations.RunPython(index_exposures, migrations.RunPython.noop),
    ]
