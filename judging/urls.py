from django.urls import path

from judging import views

urlpatterns = [
    path("admin/endpoints/", views.endpoints, name="endpoints"),
    path("admin/endpoints/<int:endpoint_id>/", views.endpoints, name="endpoint"),
]
