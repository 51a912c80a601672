from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path

from blindcheck_server import health

urlpatterns: list[URLPattern | URLResolver] = [
    path("health", health.health, name="health"),
    path("", include("accounts.urls")),
    path("", include("labelling.urls")),
]
if not settings.ANNOTATORS_ONLY:
    urlpatterns += [path("", include("judging.urls")), path("", include("validation.urls"))]

handler400 = "blindcheck_server.problems.bad_request"
handler403 = "blindcheck_server.problems.forbidden"
handler404 = "blindcheck_server.problems.not_found"
handler500 = "blindcheck_server.problems.server_error"
