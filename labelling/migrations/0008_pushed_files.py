from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labelling", "0007_comparisons"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="pushed_at",
            field=models.DateTimeField(null=True),
        ),
    ]
