from django.urls import path

from validation.pages.workbench import choosing, page, steps, suggesting

urlpatterns = [
    path("", choosing.choose, name="workbench"),
    path("<int:judge_id>/", page.page, name="judge-workbench"),
    path("<int:judge_id>/act/", steps.act, name="workbench-act"),
    path("suggestions/<int:suggestion_id>/", suggesting.page, name="suggestion"),
]
