from django.db import migrations

DESIGN = [
    "mode",
    "fields",
    "guidelines",
    "annotator_ids",
    "labels_per_item",
    "seed",
    "min_per_class",
    "size",
    "growth",
    "stratified",
    "whole_dataset",
    "group_by",
    "guess",
    "criteria",
    "caps",
]
COUNTERS = ["avoids", "more_dataset_ids", "drawn", "pool_size", "stratum_names", "least_run", "look", "covered"]


class Migration(migrations.Migration):
    dependencies = [("validation", "0003_facts_from_the_first_release")]

    operations = [
        *(migrations.RemoveField("round", name) for name in [*DESIGN, *COUNTERS]),
        migrations.RemoveField("entrant", "tuned"),
        migrations.RemoveField("sampled", "stratum_name"),
        *(migrations.DeleteModel(name) for name in ("Drift", "SpentItem", "SpentSample", "Unsealing")),
    ]
