import uuid

import django.db.models.deletion
from django.db import migrations, models

import validation.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("judging", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Drift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("project_id", models.BigIntegerField()),
                ("judge_hash", models.CharField(db_index=True, max_length=64)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="SpentSample",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("project_id", models.BigIntegerField(db_index=True)),
                ("dataset_id", models.BigIntegerField()),
                ("judges", models.JSONField()),
                ("since", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Entrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tuned", models.BooleanField(default=False)),
                ("fed", models.PositiveIntegerField(default=0)),
                ("swept", models.PositiveIntegerField(default=0)),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="entrants", to="judging.judge"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judging.run"),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("look", models.PositiveSmallIntegerField()),
                ("covered", models.PositiveIntegerField()),
                ("hash", models.CharField(max_length=64)),
                ("headline", models.JSONField()),
                ("stamp", models.CharField(max_length=128)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("page", models.TextField()),
                ("body", models.TextField()),
                (
                    "entrant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="records", to="validation.entrant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("moved", models.BooleanField(null=True)),
                ("result", models.JSONField(null=True)),
                ("runs", models.ManyToManyField(related_name="+", to="judging.run")),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rechecks", to="validation.record"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("user_id", models.BigIntegerField()),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="readings", to="validation.record"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scoring",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("dataset_id", models.BigIntegerField()),
                ("model_column", models.TextField(blank=True)),
                ("swept", models.PositiveIntegerField(default=0)),
                ("tally", models.JSONField(default=dict)),
                ("result", models.JSONField(null=True)),
                ("spot_result", models.JSONField(null=True)),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="scorings", to="validation.record"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judging.run"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SpentItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("item_id", models.BigIntegerField()),
                ("candidates", models.CharField(max_length=32)),
                ("context", models.TextField(blank=True)),
                (
                    "sample",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="validation.spentsample",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Validation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("project_id", models.BigIntegerField(db_index=True)),
                ("name", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("exhausted", "Out of items"),
                            ("recorded", "Recorded"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("dataset_id", models.BigIntegerField()),
                ("mode", models.CharField(blank=True, max_length=10)),
                ("fields", models.JSONField(default=dict)),
                ("guidelines", models.TextField(blank=True)),
                ("annotator_ids", models.JSONField(default=list)),
                ("labels_per_item", models.PositiveSmallIntegerField(default=1)),
                ("seed", models.BigIntegerField(default=validation.models.random_seed)),
                ("min_per_class", models.PositiveIntegerField(default=50)),
                ("size", models.PositiveIntegerField(blank=True, null=True)),
                ("growth", models.FloatField(default=2)),
                ("stratified", models.BooleanField(default=False)),
                ("whole_dataset", models.BooleanField(default=False)),
                ("group_by", models.TextField(blank=True)),
                ("guess", models.JSONField(default=dict)),
                ("criteria", models.JSONField(default=dict)),
                ("caps", models.JSONField(default=dict)),
                ("avoids", models.JSONField(default=list)),
                ("registered_at", models.DateTimeField(null=True)),
                ("queue_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("more_dataset_ids", models.JSONField(default=list)),
                ("drawn", models.PositiveIntegerField(default=0)),
                ("pool_size", models.PositiveIntegerField(default=0)),
                ("strata", models.JSONField(default=list)),
                ("least_run", models.PositiveIntegerField(default=0)),
                ("look", models.PositiveSmallIntegerField(default=1)),
                ("covered", models.PositiveIntegerField(default=0)),
                (
                    "scoring",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spot_checks",
                        to="validation.scoring",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unsealing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("user_id", models.BigIntegerField()),
                ("name", models.CharField(max_length=150)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "validation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unsealings",
                        to="validation.validation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sampled",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("passed_over", models.PositiveIntegerField(default=0)),
                ("rank", models.PositiveIntegerField(null=True)),
                ("stratum", models.CharField(blank=True, max_length=100)),
                ("item_id", models.BigIntegerField()),
                ("key", models.TextField()),
                ("candidates", models.CharField(db_index=True, max_length=32)),
                ("context", models.TextField(blank=True)),
                (
                    "validation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sample",
                        to="validation.validation",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="entrant",
            name="validation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="entrants", to="validation.validation"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(fields=("entrant", "look"), name="one_record_per_look"),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(fields=("record", "user_id"), name="one_reading_per_person"),
        ),
        migrations.AddConstraint(
            model_name="spentitem",
            constraint=models.UniqueConstraint(fields=("sample", "position"), name="spent_once"),
        ),
        migrations.AddConstraint(
            model_name="validation",
            constraint=models.CheckConstraint(
                condition=models.Q(("min_per_class__gte", 50), ("scoring__isnull", False), _connector="OR"),
                name="fifty_a_class",
            ),
        ),
        migrations.AddConstraint(
            model_name="unsealing",
            constraint=models.UniqueConstraint(fields=("validation", "user_id"), name="one_unsealing_per_person"),
        ),
        migrations.AddConstraint(
            model_name="sampled",
            constraint=models.UniqueConstraint(fields=("validation", "position"), name="one_item_per_draw"),
        ),
        migrations.AddConstraint(
            model_name="sampled",
            constraint=models.UniqueConstraint(fields=("validation", "rank"), name="one_item_per_rank"),
        ),
        migrations.AddConstraint(
            model_name="sampled",
            constraint=models.UniqueConstraint(fields=("validation", "key"), name="one_item_per_key"),
        ),
        migrations.AddConstraint(
            model_name="entrant",
            constraint=models.UniqueConstraint(fields=("validation", "judge"), name="one_entrant_per_judge"),
        ),
    ]
