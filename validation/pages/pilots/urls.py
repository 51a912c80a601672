from django.urls import path

from validation.pages.pilots import overview

urlpatterns = [
    path("", overview.pilots, name="pilots"),
    path("new/", overview.new, name="new-pilot"),
    path("<int:pilot_id>/", overview.pilot, name="pilot"),
]
