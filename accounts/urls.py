from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from accounts.views import admin, projects, signing_in

sign_in = LoginView.as_view(template_name="accounts/sign_in.html", extra_context={"sso": settings.SSO})

urlpatterns = [
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("unsent/<str:secret>/", signing_in.unsent_form, name="unsent-form"),
    path("link/<str:secret>/", signing_in.link, name="link"),
    path("account/", signing_in.account, name="account"),
    path("account/tokens/<int:token_id>/revoke/", signing_in.revoke_token, name="revoke-token"),
    path("projects/new/", admin.create_project, name="create-project"),
    path("projects/<int:project_id>/people/", projects.members, name="members"),
    path("projects/<int:project_id>/people/roles/", projects.set_roles, name="set-roles"),
    path("projects/<int:project_id>/rename/", projects.rename, name="rename-project"),
    path("projects/<int:project_id>/audit/", projects.audit_log, name="audit"),
    path("admin/people/", admin.people, name="people"),
    path("admin/people/<int:user_id>/", admin.change_person, name="change-person"),
    path("admin/audit/", admin.audit_log, name="admin-audit"),
]

if settings.SSO:
    from accounts import sso

    start = login_not_required(sso.Start.as_view())
    callback = login_not_required(sso.Callback.as_view())
    urlpatterns += [
        path("sso/", start, name="oidc_authentication_init"),
        path("sso/callback/", callback, name="oidc_authentication_callback"),
    ]
