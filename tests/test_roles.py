"""Every route, as a stranger, as each role, and as a member of another project. A new route fails until it is here."""

from tests.routes import METHODS, Visitor, World, routes
from tests.scene import BOTH_DATABASES

pytestmark = BOTH_DATABASES

SIGNED_IN = {"outsider", "annotator", "reviewer", "lead", "admin"}
ANYONE = SIGNED_IN | {"stranger"}
LEAD, READERS, ADMIN = {"lead"}, {"lead", "reviewer"}, {"admin"}

PAGES = [
    (ANYONE, "health sign-in sign-out link api:openapi-json api:openapi-view api:api-root"),
    (SIGNED_IN, "home account revoke-token unsent-form"),
    ({"annotator"}, "label label-item own-labels practice practice-item"),
    (ADMIN, "create-project delete-project people change-person admin-audit endpoints endpoint webhook"),
    (LEAD | ADMIN, "members set-roles rename-project"),
    (READERS | ADMIN, "project-start audit"),
    (READERS, "project validation queue-outcome report cell changes download-record open-round"),
    (READERS, "judges judge judge-file scorings scoring doubtful"),
    (LEAD, "datasets delete-dataset new-validation setup validation-act export steer-run record-act edit-judge"),
    (LEAD, "new-scoring scoring-act add-items set-id-column"),
    (READERS, "comparisons comparison comparison-regressions comparison-gains comparison-unmatched"),
    (LEAD, "new-comparison comparison-act"),
    (LEAD, "runners"),
    (LEAD, "workbench judge-workbench workbench-act suggestion"),
    (LEAD, "dataset dataset-item pilot-practice pilot-practice-of"),
    (LEAD, "import-labels label-import discard-import delete-imported-record"),
    (READERS, "imported-record"),
    (READERS, "pilots pilot pilot-splits pilot-notes"),
    (LEAD, "new-pilot pilot-act pilot-settle pilot-tag pilot-questions"),
    (READERS, "watches watch disagreements"),
    (LEAD, "new-watch watch-settings watch-act"),
]
API = [
    (SIGNED_IN, "GET", "get-me list-projects"),
    (READERS | {"outsider"}, "POST", "gate get-status"),
    (LEAD | ADMIN, "GET", "list-members"),
    (LEAD | ADMIN, "POST", "invite"),
    (READERS, "GET", "list-judges get-judge list-validations get-validation get-progress list-records get-record"),
    (READERS, "GET", "list-scorings get-scoring"),
    (READERS, "POST", "download-record open-validation"),
    (LEAD, "GET", "list-datasets get-dataset list-items list-endpoints get-plan"),
    (LEAD, "POST", "upload-dataset create-judge create-version import-judge create-validation register-validation"),
    (LEAD, "POST", "pause-validation resume-validation cancel-validation extend-validation unseal-validation"),
    (LEAD, "POST", "copy-validation add-items measure-judge export-validation steer-run confirm-record"),
    (LEAD, "POST", "carry-on-validation recheck-record start-scoring start-spot-check export-scores replace-judge"),
    (LEAD, "POST", "leave-out-judge add-verdicts cancel-recheck cancel-scoring"),
    (LEAD, "GET", "list-label-imports get-label-import"),
    (LEAD, "POST", "upload-labels confirm-label-import"),
    (LEAD, "DELETE", "discard-label-import delete-imported-record"),
    (READERS, "GET", "list-comparisons get-comparison list-unmatched"),
    (READERS, "POST", "read-changes"),
    (LEAD, "POST", "start-comparison add-comparison-verdicts label-more-pairs stop-comparison export-comparison"),
    (READERS, "GET", "list-watches get-watch list-periods get-period"),
    (READERS, "POST", "export-disagreements"),
    (LEAD, "POST", "start-watch push-period"),
    (LEAD, "PATCH", "change-watch"),
    (LEAD, "DELETE", "delete-watch remove-period"),
    (LEAD, "PUT", "set-comparison-annotators"),
    (LEAD, "DELETE", "delete-comparison"),
    (READERS, "GET", "list-pilots get-pilot get-agreement list-pilot-items list-notes get-tags"),
    (LEAD, "POST", "start-pilot end-pilot settle-gold revise-pilot ask-about-tag repeat-pilot validate-after-pilot"),
    (LEAD, "PUT", "set-pilot-annotators tag-note"),
    (LEAD, "DELETE", "delete-pilot withdraw-practice"),
    (LEAD, "GET", "list-practice"),
    (LEAD, "POST", "offer-practice"),
    (LEAD, "POST", "create-runner-token"),
    (set(), "POST", "connect-runner exchange-calls"),  # Only a runner's token: see judging/code/test_runner_routes.py.
    (LEAD, "GET", "get-measure get-suggestion"),
    (LEAD, "POST", "start-measure suggest-wording steer-suggestion"),
    (LEAD, "PUT", "set-annotators"),
    (LEAD, "PATCH", "change-draft set-id-column"),
    (LEAD, "DELETE", "delete-dataset delete-validation"),
]
TABLE = {name: (allowed, ("GET", "POST")) for allowed, names in PAGES for name in names.split()}
TABLE |= {f"api:{name}": (allowed, (method,)) for allowed, method, names in API for name in names.split()}


def let_in(response):
    assert response.status_code < 500 or response.request["PATH_INFO"] == "/health"
    to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
    return response.status_code not in (401, 403, 404, 405) and not to_sign_in


def test_every_route_is_classified():
    assert {name for name, _ in routes()} == set(TABLE)


def test_each_route_lets_in_exactly_its_roles_and_keeps_to_its_project(scene):
    cast = scene.cast
    world = World.build(scene, people=[cast.annotator])
    scene.label(world.running, count=1)
    visitors = {who: Visitor(world, getattr(cast, who, None)) for who in ANYONE}
    body = f"record={world.record.pk}&dataset={world.running.dataset_id}"
    wrong = {}
    for name, pattern in routes():
        allowed, methods = TABLE[name]
        admitted = {
            who for who, one in visitors.items() if any(let_in(one.ask(m, pattern, body=body)) for m in methods)
        }
        if admitted != allowed:
            wrong[name] = admitted
        if name.startswith("api:") and allowed != ANYONE:
            listed = {method for other, same in routes() if same == pattern for method in TABLE[other][1]}
            assert not [m for m in set(METHODS) - listed if visitors["lead"].ask(m, pattern).status_code != 405], name
        if pattern.count("_id>") > 1:
            # The outsider leads a project of their own, and asks for our things through it.
            for method in methods:
                response = visitors["outsider"].ask(method, pattern, body=body, project_id=cast.other_project.pk)
                if let_in(response) and response.status_code not in (400, 422):
                    wrong[name] = "reached through another project"
    assert wrong == {}
