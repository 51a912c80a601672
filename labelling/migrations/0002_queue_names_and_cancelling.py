import re

from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

STATES = ["waiting", "open", "paused", "full", "closed", "cancelled"]


def forget_file_names(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A queue was named after its dataset by default, and a copy added a word in brackets, cutting a long name."""
    database = schema_editor.connection.alias
    datasets = apps.get_model("labelling", "Dataset").objects.using(database)
    queues = apps.get_model("labelling", "Queue").objects.using(database)
    for pk, project, name in list(queues.values_list("pk", "project", "name")):
        original = re.sub(r"( \((copy|confirmation|spot check)\))+$", "", name)
        file_names = {each[:180].strip() for each in datasets.filter(project=project).values_list("name", flat=True)}
        if file_names & {name[:180].strip(), original[:180].strip()}:
            queues.filter(pk=pk).update(name="")


class Migration(migrations.Migration):
    dependencies = [("labelling", "0001_initial")]

    operations = [
        migrations.AddField(model_name="queue", name="applied", field=models.BigIntegerField(default=0)),
        migrations.AddField(model_name="queue", name="question_ids", field=models.JSONField(default=list)),
        migrations.AlterField(model_name="queue", name="name", field=models.CharField(blank=True, max_length=200)),
        migrations.AlterField(
            model_name="queue",
            name="state",
            field=models.CharField(
                choices=[(state, state.title()) for state in STATES], default="waiting", max_length=10
            ),
        ),
        migrations.RunPython(forget_file_names, migrations.RunPython.noop),
    ]
