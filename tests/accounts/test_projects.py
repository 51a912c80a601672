from accounts.models import Project
from tests.cast import client_of
from tests.scene import BOTH_DATABASES

pytestmark = BOTH_DATABASES


def save_roles(cast, **changes):
    """Each change is the roles that the page showed, and those that are ticked."""
    form = {}
    for name, (shown, ticked) in changes.items():
        form |= {f"shown-{getattr(cast, name).pk}": shown, f"roles-{getattr(cast, name).pk}": ticked}
    return client_of(cast.admin).post(f"/projects/{cast.project.pk}/people/roles/", form)


def roles(user):
    return sorted(user.memberships.values_list("role", flat=True))


def test_the_lead_can_change_hands_in_one_save(cast):
    save_roles(cast, lead=("lead", ["reviewer"]), reviewer=("reviewer", ["lead"]))
    assert (roles(cast.lead), roles(cast.reviewer)) == (["reviewer"], ["lead"])


def test_a_save_that_leaves_no_lead_changes_nothing(cast):
    assert save_roles(cast, reviewer=("reviewer", ["annotator"]), lead=("lead", [])).status_code == 409
    assert (roles(cast.lead), roles(cast.reviewer)) == (["lead"], ["reviewer"])


def test_an_older_page_does_not_undo_what_was_saved_since(cast):
    save_roles(cast, reviewer=("reviewer", ["lead"]))
    save_roles(cast, reviewer=("reviewer", ["reviewer", "annotator"]))
    assert roles(cast.reviewer) == ["annotator", "lead"]


def test_saving_roles_adds_nobody_to_the_project(cast):
    assert save_roles(cast, outsider=("", ["lead"])).status_code == 302
    assert not cast.project.memberships.filter(user=cast.outsider).exists()


def test_the_audit_log_outlives_its_project_and_names_it(cast):
    admin, here = client_of(cast.admin), f"/projects/{cast.project.pk}"
    client_of(cast.lead).post(f"{here}/people/", {"name": "newcomer", "roles": "reviewer"})
    assert "newcomer" not in admin.get("/admin/audit/").text
    admin.post(f"{here}/delete/", {"name": "Project"})
    assert not Project.objects.filter(pk=cast.project.pk).exists()
    (row,) = [row for row in admin.get("/admin/audit/").text.split("<tr>") if "newcomer" in row]
    assert f"Project (no. {cast.project.pk}, deleted)" in row
