import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("validation", "0004_drop_what_was_inferred"),
    ]

    operations = [
        migrations.AlterField(
            model_name="round",
            name="kind",
            field=models.CharField(
                choices=[("validation", "Validation"), ("spot check", "Spot Check"), ("imported", "Imported")],
                default="validation",
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="LabelImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("holder", models.CharField(blank=True, editable=False, max_length=32)),
                ("held_until", models.FloatField(default=0, editable=False)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("watched", models.BooleanField(db_index=True, default=False)),
                ("problem", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("project_id", models.BigIntegerField(db_index=True)),
                ("user_id", models.BigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("confirming", "Confirming"),
                            ("measuring", "Measuring"),
                            ("recorded", "Recorded"),
                            ("provisional", "Provisional"),
                            ("failed", "Failed"),
                        ],
                        default="reading",
                        max_length=12,
                    ),
                ),
                ("folder", models.UUIDField(default=uuid.uuid4)),
                ("files", models.JSONField()),
                ("config", models.JSONField(null=True)),
                ("choices", models.JSONField(default=dict)),
                ("preview", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("likely", models.JSONField(default=list)),
                ("notes", models.JSONField(default=list)),
                ("figures", models.JSONField(null=True)),
                ("fingerprints", models.TextField(default="[]")),
                (
                    "round",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="label_import",
                        to="validation.round",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
