import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rank", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("agreed", "Agreed"), ("drawn", "Drawn"), ("dropped", "Dropped")],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("wanted", models.PositiveSmallIntegerField()),
                ("gold", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Annotator",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[("active", "Active"), ("removed", "Removed"), ("unsealed", "Unsealed")],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("lease_until", models.DateTimeField(null=True)),
                ("answered", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="places", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("file_name", models.CharField(max_length=255)),
                ("upload", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("importing", "Importing"), ("ready", "Ready"), ("failed", "Failed")],
                        default="importing",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("size", models.PositiveIntegerField(default=0)),
                ("columns", models.JSONField(default=list)),
                ("percent", models.PositiveSmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="datasets", to="accounts.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(max_length=24, unique=True)),
                ("shown", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("claimed", "Claimed"),
                            ("lapsed", "Lapsed"),
                            ("skipped", "Skipped"),
                            ("labelled", "Labelled"),
                            ("late", "Late"),
                            ("cannot", "Cannot"),
                            ("barred", "Barred"),
                        ],
                        default="claimed",
                        max_length=10,
                    ),
                ),
                ("value", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("skips", models.PositiveIntegerField(default=0)),
                ("at", models.DateTimeField()),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="labelling.annotator",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="labelling.entry",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("candidates", models.CharField(max_length=32)),
                ("context", models.TextField(blank=True)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("key", models.TextField()),
                ("row", models.TextField()),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="items",
                        to="labelling.dataset",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="entries", to="labelling.item"
            ),
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("value", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField()),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="history", to="labelling.assignment"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("full", "Full"),
                            ("closed", "Closed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("rubric", models.TextField()),
                ("guidelines", models.TextField(blank=True)),
                ("context", models.JSONField(default=list)),
                ("reference", models.TextField(blank=True)),
                ("candidates", models.JSONField()),
                ("classes", models.JSONField()),
                ("ordinal", models.BooleanField(default=False)),
                ("labels_per_item", models.PositiveSmallIntegerField(default=1)),
                ("short_handed", models.BooleanField(default=False)),
                ("seed", models.BigIntegerField()),
                ("simulated", models.BooleanField(default=False)),
                ("horizon", models.PositiveIntegerField(default=0)),
                ("frozen", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="queues", to="accounts.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="queue",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="labelling.queue",
            ),
        ),
        migrations.AddField(
            model_name="annotator",
            name="queue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="annotators", to="labelling.queue"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["annotator", "state", "at"], name="assignments_by_state"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("entry", "annotator"), name="one_assignment_per_person"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.CheckConstraint(
                condition=models.Q(("state", "labelled"), ("value", ""), _negated=True), name="labels_have_values"
            ),
        ),
        migrations.AddConstraint(
            model_name="exposure",
            constraint=models.UniqueConstraint(
                fields=("user", "candidates", "context"), name="one_exposure_per_person"
            ),
        ),
        migrations.AddConstraint(
            model_name="exposure",
            constraint=models.UniqueConstraint(
                condition=models.Q(("user", None)), fields=("candidates", "context"), name="one_printing"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("dataset", "position"), name="one_item_per_position"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["queue", "state", "rank"], name="entries_by_state"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("queue", "rank"), name="one_entry_per_rank"),
        ),
        migrations.AddConstraint(
            model_name="annotator",
            constraint=models.UniqueConstraint(fields=("queue", "user"), name="one_place_per_queue"),
        ),
    ]
