"""HTTP to one endpoint. Of the environment, only the proxy and certificate variables have any effect.

The providers' SDKs are not used for this: each adds headers from variables of its own, and reads a body of any size.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from ssl import SSLContext
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

MAX_RESPONSE_BYTES = 5_000_000
CONNECT_SECONDS = 20


class Unreachable(Exception):
    """No connection could be made."""


class ConnectionFailed(Exception):
    """The connection broke, or what came back was not HTTP."""


class ResponseTooLarge(Exception):
    pass


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


class Transport:
    """Make it inside the event loop that will use it."""

    def __init__(self, address: str, headers: Mapping[str, str]) -> None:
        import aiohttp  # Most requests to the web process never need it.

        self._aiohttp = aiohttp
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ssl=_certificates_for(address)),
            headers={"User-Agent": "blindcheck", "Accept": "application/json", **headers},
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=_proxy_for(address),  # aiohttp's own `trust_env` would also send passwords from ~/.netrc.
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, url: str, body: bytes | None = None) -> Response:
        """Posts the JSON body, or gets the address if there is none. A redirect is not followed."""
        aiohttp, content = self._aiohttp, bytearray()
        method, data = "GET", None
        if body is not None:
            method, data = "POST", aiohttp.BytesIOPayload(BytesIO(body), content_type="application/json")
        try:
            async with self._session.request(method, url, data=data, allow_redirects=False) as response:
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_RESPONSE_BYTES:
                        raise ResponseTooLarge
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(str(error)) from None
        except aiohttp.ClientResponseError as error:  # Its full text has the proxy's address, password and all.
            raise ConnectionFailed(f"{error.status} {error.message}") from None
        except aiohttp.InvalidURL:
            raise Unreachable("The endpoint's address or the proxy's is not valid.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise ConnectionFailed(str(error) or type(error).__name__) from None
        return Response(response.status, response.headers, content.decode("utf-8-sig", errors="replace"))


def _certificates_for(address: str) -> SSLContext | bool:
    """Those in SSL_CERT_FILE or SSL_CERT_DIR, and otherwise the system's own, on every platform."""
    if urlsplit(address).scheme != "https":
        return True
    import httpx2

    return httpx2.create_ssl_context()


def _proxy_for(address: str) -> str | None:
    parts, proxies = urlsplit(address), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
