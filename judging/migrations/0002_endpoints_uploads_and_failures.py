import re
from typing import Any

from django.db import migrations, models
from django.db.models import F, Max, Q
from django.db.models.functions import Length


def fill_runs(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("judging", "Run").objects.using(schema_editor.connection.alias)
    for pk, key in runs.filter(key__startswith="imported ").values_list("pk", "key"):
        if found := re.fullmatch(r"imported judge \d+ dataset (\d+)", key):
            runs.filter(pk=pk).update(dataset_id=int(found[1]))
    for run in runs.filter(judge__endpoint__isnull=False).filter(
        Q(calls_done__lt=F("calls_total")) | Q(calls_failed__gt=0)
    ):
        runs.filter(pk=run.pk).update(largest_item=run.items.aggregate(most=Max(Length("texts")))["most"] or 0)
    # Nothing checked whether these failures were the endpoint's, so they are not passed on to new runs.
    runs.filter(calls_failed__gt=0).update(reuses_failures=False)


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0001_initial"),
    ]

    operations = [
        migrations.RenameField(
            model_name="run",
            old_name="attended_until",
            new_name="foreground_until",
        ),
        migrations.AddField(
            model_name="call",
            name="upload",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="endpoint",
            name="encrypted_headers",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="endpoint",
            name="headers_env",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="endpoint",
            name="state",
            field=models.CharField(
                choices=[("on", "On"), ("off", "Off"), ("key_removed", "Key Removed"), ("deleted", "Deleted")],
                default="on",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="dataset_id",
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="deleting",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="failures_question",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="accepted_failures",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="held_until",
            field=models.FloatField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="run",
            name="holder",
            field=models.CharField(blank=True, editable=False, max_length=32),
        ),
        migrations.AddField(
            model_name="run",
            name="largest_item",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="most_price_ratio",
            field=models.FloatField(default=1),
        ),
        migrations.AddField(
            model_name="run",
            name="other_model",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="reuses_failures",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="run",
            name="uploading",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="uploads",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="usual_failures",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="runitem",
            name="upload",
            field=models.IntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="endpoint",
            name="name",
            field=models.CharField(max_length=100),
        ),
        migrations.AlterField(
            model_name="run",
            name="pause_kind",
            field=models.CharField(
                blank=True,
                choices=[
                    ("person", "Person"),
                    ("cap", "Cap"),
                    ("key", "Key"),
                    ("money", "Money"),
                    ("rejected", "Rejected"),
                    ("outage", "Outage"),
                    ("stuck", "Stuck"),
                    ("model", "Model"),
                    ("version", "Version"),
                    ("failures", "Failures"),
                    ("endpoint", "Endpoint"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="endpoint",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "deleted"), _negated=True), fields=("name",), name="one_endpoint_per_name"
            ),
        ),
        migrations.RunPython(fill_runs, migrations.RunPython.noop),
    ]
