from django.urls import path

from validation.pages.watches import overview, settings

urlpatterns = [
    path("", overview.watches, name="watches"),
    path("new/", settings.new, name="new-watch"),
    path("<int:watch_id>/", overview.watch, name="watch"),
    path("<int:watch_id>/settings/", settings.change, name="watch-settings"),
    path("<int:watch_id>/act/", overview.act, name="watch-act"),
]
