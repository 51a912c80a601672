"""Makes room for the stored facts. The next migration fills them in, and the one after it drops what they replace."""

import django.db.models.deletion
from django.db import migrations, models

CASCADE = django.db.models.deletion.CASCADE


def create(name, options=None, /, **fields):
    key = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
    return migrations.CreateModel(name, [("id", key), *fields.items()], options)


def job_fields(model):
    return [
        migrations.RemoveField(model, "leased_until"),
        migrations.AddField(model, "holder", models.CharField(blank=True, editable=False, max_length=32)),
        migrations.AddField(model, "held_until", models.FloatField(default=0, editable=False)),
        migrations.AddField(model, "watched", models.BooleanField(db_index=True, default=False)),
    ]


def read_last_id(apps, schema_editor):
    """SQLite alters a table by copying it, and would then hand out the ids of deleted validations again."""
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute(
            "INSERT INTO sqlite_sequence SELECT 'last round', seq FROM sqlite_sequence WHERE name = 'validation_validation'"
        )


def keep_last_id(apps, schema_editor):
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("DELETE FROM sqlite_sequence WHERE name = 'validation_round'")
        schema_editor.execute("UPDATE sqlite_sequence SET name = 'validation_round' WHERE name = 'last round'")


class Migration(migrations.Migration):
    dependencies = [("validation", "0001_initial")]

    operations = [
        migrations.RunPython(read_last_id),
        migrations.RemoveConstraint("validation", "fifty_a_class"),
        migrations.RemoveConstraint("entrant", "one_entrant_per_judge"),
        migrations.RemoveConstraint("sampled", "one_item_per_draw"),
        migrations.RemoveConstraint("sampled", "one_item_per_rank"),
        migrations.RemoveConstraint("sampled", "one_item_per_key"),
        migrations.RenameModel("Validation", "Round"),
        migrations.RenameField("round", "strata", "stratum_names"),
        migrations.RenameField("entrant", "validation", "round"),
        migrations.RenameField("entrant", "fed", "sample_cursor"),
        migrations.RenameField("entrant", "swept", "dataset_cursor"),
        migrations.RenameField("sampled", "validation", "round"),
        migrations.RenameField("sampled", "stratum", "stratum_name"),
        migrations.RenameField("scoring", "swept", "dataset_cursor"),
        migrations.AddConstraint(
            "entrant", models.UniqueConstraint(fields=("round", "judge"), name="one_entrant_per_judge")
        ),
        migrations.AddConstraint(
            "sampled", models.UniqueConstraint(fields=("round", "position"), name="one_item_per_draw")
        ),
        migrations.AddConstraint(
            "sampled", models.UniqueConstraint(fields=("round", "rank"), name="one_item_per_rank")
        ),
        migrations.AddConstraint("sampled", models.UniqueConstraint(fields=("round", "key"), name="one_item_per_key")),
        *job_fields("round"),
        *job_fields("scoring"),
        *job_fields("recheck"),
        create(
            "Event",
            {"ordering": ["pk"]},
            project_id=models.BigIntegerField(),
            round=models.ForeignKey(
                "validation.round", django.db.models.deletion.SET_NULL, null=True, related_name="events"
            ),
            act=models.CharField(max_length=20),
            actor_id=models.BigIntegerField(null=True),
            actor_name=models.CharField(blank=True, max_length=150),
            at=models.DateTimeField(auto_now_add=True),
            dataset_id=models.BigIntegerField(null=True),
            user_ids=models.JSONField(null=True),
            covered=models.PositiveIntegerField(null=True),
            judge_hash=models.CharField(blank=True, db_index=True, max_length=64),
            judge_name=models.CharField(blank=True, max_length=200),
        ),
        create(
            "Wording",
            project_id=models.BigIntegerField(db_index=True),
            name=models.CharField(max_length=200),
            rubric_hash=models.CharField(max_length=64),
            judge_hash=models.CharField(max_length=64),
            question=models.CharField(max_length=200),
        ),
        create(
            "Opening",
            event=models.ForeignKey("validation.event", CASCADE, related_name="openings"),
            question=models.CharField(max_length=200),
            data_hash=models.CharField(max_length=64),
        ),
        create(
            "OpenedItem",
            {"constraints": [models.UniqueConstraint(fields=("event", "position"), name="opened_once")]},
            event=models.ForeignKey("validation.event", CASCADE, db_index=False, related_name="items"),
            position=models.PositiveIntegerField(),
            candidates=models.CharField(db_index=True, max_length=32),
            context=models.TextField(blank=True),
        ),
        create(
            "Segment",
            {"constraints": [models.UniqueConstraint(fields=("round", "dataset_id", "start"), name="drawn_once")]},
            round=models.ForeignKey("validation.round", CASCADE, db_index=False, related_name="segments"),
            dataset_id=models.BigIntegerField(),
            start=models.PositiveIntegerField(),
            end=models.PositiveIntegerField(),
            taken=models.PositiveIntegerField(),
        ),
        create(
            "Stratum",
            round=models.ForeignKey("validation.round", CASCADE, related_name="strata"),
            dataset_id=models.BigIntegerField(),
            name=models.CharField(max_length=100),
            kinds=models.JSONField(),
        ),
        create(
            "Movement",
            event=models.OneToOneField("validation.event", django.db.models.deletion.PROTECT, related_name="+"),
            judge_hash=models.CharField(db_index=True, max_length=64),
            address=models.CharField(blank=True, max_length=2000),
            endpoint_id=models.BigIntegerField(null=True),
            reason=models.TextField(),
            run=models.OneToOneField("judging.run", django.db.models.deletion.SET_NULL, null=True, related_name="+"),
        ),
        migrations.AddField(
            "round",
            "kind",
            models.CharField(
                choices=[("validation", "Validation"), ("spot check", "Spot Check")],
                default="validation",
                max_length=12,
            ),
        ),
        migrations.AddField("round", "settings", models.JSONField(default=dict)),
        migrations.AddField("round", "passes_over", models.ManyToManyField("validation.opening", related_name="+")),
        migrations.AlterField("round", "state", models.CharField(default="draft", max_length=10)),
        migrations.AddField("entrant", "attempt", models.PositiveSmallIntegerField(default=1)),
        migrations.AddField(
            "entrant",
            "joined",
            models.ForeignKey("validation.event", django.db.models.deletion.PROTECT, null=True, related_name="+"),
        ),
        migrations.AlterField("entrant", "run", models.ForeignKey("judging.run", CASCADE, null=True, related_name="+")),
        migrations.AlterField("scoring", "run", models.ForeignKey("judging.run", CASCADE, related_name="+")),
        migrations.AddField(
            "sampled",
            "stratum",
            models.ForeignKey(
                "validation.stratum", django.db.models.deletion.DO_NOTHING, null=True, related_name="items"
            ),
        ),
        migrations.AddField("record", "tuned", models.BooleanField(default=False)),
        migrations.AlterField("record", "hash", models.CharField(db_index=True, max_length=64)),
        migrations.AddField("recheck", "cancelled", models.BooleanField(default=False)),
        migrations.AddField("record", "last_check", models.BigIntegerField(default=0)),
        migrations.AddField("record", "row_ids", models.JSONField(null=True)),
        create(
            "Check",
            entrant=models.ForeignKey("validation.entrant", CASCADE, related_name="checks"),
            question=models.PositiveSmallIntegerField(),
            number=models.PositiveSmallIntegerField(),
            covered=models.PositiveIntegerField(),
            digest=models.BigIntegerField(),
            result=models.CharField(blank=True, max_length=12),
        ),
        migrations.RunPython(keep_last_id),
    ]
