from django.db import models

from validation.models.rounds import Round


class Segment(models.Model):
    """A stretch of one file's seeded order that has been drawn. Those of its items that were fresh are sampled."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="segments", db_index=False)
    dataset_id = models.BigIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    taken = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "dataset_id", "start"], name="drawn_once")]


class Stratum(models.Model):
    """Each file has strata of its own. Neighbours are alike, in the order of their ids."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="strata")
    dataset_id = models.BigIntegerField()
    name = models.CharField(max_length=100)
    kinds = models.JSONField()  # The kinds of call that belong to it, as places in `sampling.KINDS`.


class Sampled(models.Model):
    """An item as drawn. `rank` is its place in the queue; a stratified sample has ranks once its pool is judged."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="sample", db_index=False)
    position = models.PositiveIntegerField()
    passed_over = models.PositiveIntegerField(default=0)  # Items before it in the seeded order that were not fresh.
    rank = models.PositiveIntegerField(null=True)
    stratum = models.ForeignKey(Stratum, models.DO_NOTHING, null=True, related_name="items")
    item_id = models.BigIntegerField()
    key = models.TextField()
    candidates = models.CharField(max_length=32, db_index=True)  # With `context`, its fingerprint.
    context = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "position"], name="one_item_per_draw"),
            models.UniqueConstraint(fields=["round", "rank"], name="one_item_per_rank"),
            models.UniqueConstraint(fields=["round", "key"], name="one_item_per_key"),
        ]
