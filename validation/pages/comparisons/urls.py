from django.urls import path

from validation.pages.comparisons import items, result, starting

urlpatterns = [
    path("", starting.comparison_list, name="comparisons"),
    path("new/", starting.new, name="new-comparison"),
    path("<int:comparison_id>/", result.page, name="comparison"),
    path("<int:comparison_id>/act/", result.act, name="comparison-act"),
    path("<int:comparison_id>/regressions/", items.changed, {"kind": "regressions"}, name="comparison-regressions"),
    path("<int:comparison_id>/gains/", items.changed, {"kind": "gains"}, name="comparison-gains"),
    path("<int:comparison_id>/unmatched/", items.unmatched, name="comparison-unmatched"),
]
