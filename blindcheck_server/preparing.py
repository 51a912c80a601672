"""What must happen once before the web server starts. It runs in a short-lived process, through `processes.prepare`."""

import ipaddress
from contextlib import suppress

from django.conf import settings

from accounts import links
from blindcheck_server import store
from blindcheck_server.processes import Prepared, local_url


def prepare(command: str, host: str, port: int) -> Prepared:
    store.allow(command)
    store.migrate(judge_may_be_down=command == "web")
    url, link = settings.URL or local_url(host, port), None
    if not settings.ANNOTATORS_ONLY:
        with suppress(OSError):  # A full disk must not keep the server from starting.
            settings.ADDRESS_FILE.write_text(url)
        link = links.first_admin_link()
    # On an open address, the name that people will type is unknown.
    allowed_hosts = "" if settings.URL else host if ipaddress.ip_address(host).is_loopback else "*"
    return Prepared(url, link and f"{url}{link}", str(settings.DATA_DIR), allowed_hosts)
