from django.urls import include, path

from validation.pages import browsing, imported, judges, live, projects, reports, runners, scorings, setup, webhook

in_project = [
    path("", projects.start, name="project-start"),
    path("delete/", projects.delete_project, name="delete-project"),
    path("datasets/", projects.datasets, name="datasets"),
    path("datasets/<int:dataset_id>/delete/", projects.delete_dataset, name="delete-dataset"),
    path("datasets/<int:dataset_id>/ids/", projects.set_id_column, name="set-id-column"),
    *browsing.urlpatterns,
    path("validations/", projects.validations, name="project"),
    path("validations/new/", setup.create, name="new-validation"),
    path("validations/of/<uuid:queue_id>/", live.outcome, name="queue-outcome"),
    path("validations/<int:validation_id>/", live.page, name="validation"),
    path("validations/<int:validation_id>/setup/<slug:step>/", setup.setup, name="setup"),
    path("validations/<int:validation_id>/act/", live.act, name="validation-act"),
    path("validations/<int:validation_id>/add/<int:dataset_id>/", live.add_items, name="add-items"),
    path("validations/<int:validation_id>/open/", live.open_round, name="open-round"),
    path("validations/<int:validation_id>/export/", live.export, name="export"),
    path("pilots/", include("validation.pages.pilots.urls")),
    path("imports/", imported.start, name="import-labels"),
    path("imports/<int:import_id>/", imported.page, name="label-import"),
    path("imports/<int:import_id>/discard/", imported.discard, name="discard-import"),
    path("imported/<int:round_id>/", imported.report, name="imported-record"),
    path("imported/<int:round_id>/delete/", imported.delete, name="delete-imported-record"),
    path("runs/<int:run_id>/", live.steer_run, name="steer-run"),
    path("records/<int:record_id>/", reports.report, name="report"),
    path("records/<int:record_id>/items/", reports.cell, name="cell"),
    path("records/<int:record_id>/against/<int:other_id>/<slug:kind>/", reports.changes, name="changes"),
    path("records/<int:record_id>/download/", reports.download_record, name="download-record"),
    path("records/<int:record_id>/act/", reports.act, name="record-act"),
    path("judges/", judges.judges, name="judges"),
    path("judges/<int:judge_id>/", judges.judge, name="judge"),
    path("judges/<int:judge_id>/judge.toml", judges.judge_file, name="judge-file"),
    path("judges/<int:judge_id>/edit/", judges.edit, name="edit-judge"),
    path("runners/", runners.runners, name="runners"),
    path("scoring/", scorings.scoring_list, name="scorings"),
    path("scoring/new/", scorings.start, name="new-scoring"),
    path("scoring/<int:scoring_id>/", scorings.page, name="scoring"),
    path("scoring/<int:scoring_id>/items/", scorings.doubtful, name="doubtful"),
    path("scoring/<int:scoring_id>/act/", scorings.act, name="scoring-act"),
]

urlpatterns = [
    path("projects/<int:project_id>/", include(in_project)),
    path("admin/webhook/", webhook.page, name="webhook"),
    path("api/", include("validation.api.urls")),
]
