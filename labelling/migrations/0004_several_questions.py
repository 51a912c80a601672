from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps
from django.db.models.functions import JSONArray


def make_lists_of_one(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Each queue had one question, each answer one value, and each entry one gold."""
    database = schema_editor.connection.alias
    queues = apps.get_model("labelling", "Queue").objects.using(database)
    for queue in list(queues.all()):
        question = {"name": "main", "rubric": queue.rubric, "classes": queue.classes, "ordinal": queue.ordinal}
        queues.filter(pk=queue.pk).update(questions=[question | {"compares": len(queue.candidates) > 1}])
    for model, one, several in [
        ("Entry", "gold", "golds"),
        ("Assignment", "value", "values"),
        ("Label", "value", "values"),
    ]:
        rows = apps.get_model("labelling", model).objects.using(database)
        rows.exclude(**{one: ""}).update(**{several: JSONArray(one)})
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table that still has checks to make.


class Migration(migrations.Migration):
    dependencies = [("labelling", "0003_content_hashes_and_ids")]

    operations = [
        migrations.RemoveConstraint(model_name="assignment", name="labels_have_values"),
        migrations.AddField(model_name="queue", name="questions", field=models.JSONField(default=list)),
        migrations.AddField(model_name="entry", name="golds", field=models.JSONField(default=list)),
        migrations.AddField(model_name="assignment", name="values", field=models.JSONField(default=list)),
        migrations.AddField(model_name="label", name="values", field=models.JSONField(default=list)),
        migrations.RunPython(make_lists_of_one),
        migrations.RemoveField(model_name="queue", name="rubric"),
        migrations.RemoveField(model_name="queue", name="classes"),
        migrations.RemoveField(model_name="queue", name="ordinal"),
        migrations.RemoveField(model_name="entry", name="gold"),
        migrations.RemoveField(model_name="assignment", name="value"),
        migrations.RemoveField(model_name="label", name="value"),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.CheckConstraint(
                condition=~models.Q(state="labelled", values=[]), name="labels_have_values"
            ),
        ),
    ]
