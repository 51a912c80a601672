from django.urls import path

from validation.pages.pilots import new, notes, overview, questions, splits

urlpatterns = [
    path("", overview.pilots, name="pilots"),
    path("new/", new.page, name="new-pilot"),
    path("<int:pilot_id>/", overview.page, name="pilot"),
    path("<int:pilot_id>/act/", overview.act, name="pilot-act"),
    path("<int:pilot_id>/splits/", splits.page, name="pilot-splits"),
    path("<int:pilot_id>/settle/", splits.settle, name="pilot-settle"),
    path("<int:pilot_id>/notes/", notes.page, name="pilot-notes"),
    path("<int:pilot_id>/tag/", notes.tag, name="pilot-tag"),
    path("<int:pilot_id>/questions/", questions.page, name="pilot-questions"),
]
