from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class CompressStaticMiddleware(GZipMiddleware):
    """Compresses scripts and styles. Pages are left alone, since a compressed page's size can give its secrets away."""

    max_random_bytes = 0  # The padding guards secrets, and these files have none.

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_code = request.path.startswith(settings.STATIC_URL) and request.path.endswith((".js", ".css"))
        if not is_code or response.status_code != 200 or request.method != "GET":
            return response
        # Compressing changes the tag into one that WhiteNoise never matches. Without it, browsers ask by date.
        del response["ETag"]
        return super().process_response(request, response)
