from datetime import timedelta
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def name_projects(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("accounts", "Project").objects.all():
        apps.get_model("accounts", "AuditEvent").objects.filter(project=project).update(project_name=project.name)


def find_makers(apps: Any, schema_editor: Any) -> None:
    """A password link lasts seven days, and was made just after the audit event that names its person."""
    users, events = (apps.get_model("accounts", name).objects for name in ("User", "AuditEvent"))
    for link in apps.get_model("accounts", "Link").objects.filter(purpose="password"):
        invited = models.Q(action="set the roles of", subject__startswith=f"{link.user.username}: ")
        reset = models.Q(action="made a password link for", subject=link.user.username)
        event = events.filter(invited | reset, at__lte=link.expires_at - timedelta(days=7)).order_by("pk").last()
        if event:
            link.made_by = users.filter(username=event.actor).first()
            link.save(update_fields=["made_by"])


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("holder", models.CharField(blank=True, editable=False, max_length=32)),
                ("held_until", models.FloatField(default=0, editable=False)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("target", models.CharField(blank=True, db_index=True, max_length=64)),
                ("reply", models.TextField(blank=True)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="auditevent",
            name="project_name",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="link",
            name="ended",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="link",
            name="made_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links_made",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="auditevent",
            name="project",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="events",
                to="accounts.project",
            ),
        ),
        migrations.CreateModel(
            name="UnsentForm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("content", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unsent_forms",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.RunPython(name_projects, migrations.RunPython.noop),
        migrations.RunPython(find_makers, migrations.RunPython.noop),
    ]
