"""Who is at the other end, when proxies stand between."""

import ipaddress

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str | None:
    """Each proxy adds its peer to X-Forwarded-For. Whatever stands before that, the client may have made up."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    for hop in hops[-1 - settings.PROXIES :]:
        try:
            address = ipaddress.ip_address(hop.strip())
        except ValueError:
            continue
        if isinstance(address, ipaddress.IPv6Address):
            # One connection to the internet comes with a whole /64.
            return str(address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64))
        return str(address)
    return None
