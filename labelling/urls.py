from django.urls import path

from labelling import views
from labelling.practice import views as practice

urlpatterns = [
    path("", views.home, name="home"),
    path("label/<uuid:queue_id>/", views.label, name="label"),
    path("label/<uuid:queue_id>/item/", views.item, name="label-item"),
    path("label/<uuid:queue_id>/mine/", views.own_labels, name="own-labels"),
    *practice.urlpatterns,
]
