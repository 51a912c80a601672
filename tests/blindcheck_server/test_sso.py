"""Single sign-on, between a real web process and an OpenID Connect provider on loopback."""

import time
from types import SimpleNamespace

import pytest
import requests
import time_machine
from oidc_provider_mock import User, run_server_in_thread

from tests.blindcheck_server.installation import Installation
from tests.journeys.installed import fresh_environment

PEOPLE = """
from accounts.models import User
for name in ("Ada@example.com", "bob@example.com", "kim@example.com"):
    User.objects.create_user(name)
User.objects.create_user("gone@example.com", is_active=False)
"""
KNOWN = {
    "ada": ("ada@example.com", True),
    "another ada": ("ada@example.com", True),
    "stranger": ("stranger@example.com", True),
    "unverified": ("bob@example.com", False),
    "look-alike": ("k\N{LATIN SMALL LETTER DOTLESS I}m@example.com", True),
    "gone": ("gone@example.com", True),
    "bob": ("bob@example.com", True),
}


def test_only_invited_verified_and_active_people_get_in(site):
    people = [User(sub=sub, claims={"email": email, "email_verified": sure}) for sub, (email, sure) in KNOWN.items()]
    with run_server_in_thread(user_claims=people, require_nonce=True) as provider:
        paths = {"AUTHORIZATION": "oauth2/authorize", "TOKEN": "oauth2/token", "USERINFO": "userinfo", "JWKS": "jwks"}
        urls = {f"OIDC_{name}_URL": f"http://localhost:{provider.server_port}/{path}" for name, path in paths.items()}
        web = site.start("web", OIDC_CLIENT_ID="blindcheck", OIDC_CLIENT_SECRET="CLIENT-SECRET", **urls).ready()
        site.run("shell", "-c", PEOPLE)

        def callback(sub):
            browser = requests.Session()
            form = browser.get(f"{web.url}/sso/?next=/account/")
            return browser, browser.post(form.url, {"sub": sub}, allow_redirects=False).headers["Location"]

        def sign_in(sub):
            browser, url = callback(sub)
            page = browser.get(url)
            assert signed_in(browser) == (page.url == f"{web.url}/account/") != ("did not let you in" in page.text)
            return browser

        def signed_in(browser):
            return browser.get(f"{web.url}/account/", allow_redirects=False).status_code == 200

        assert "Use single sign-on" in requests.get(f"{web.url}/sign-in/").text
        ada = sign_in("ada")
        assert signed_in(ada)
        # More refusals than a password may have: they must not lock out the next person from the same address.
        for sub in ["another ada", "unverified", "look-alike", "gone", *["stranger"] * 7]:
            assert not signed_in(sign_in(sub)), sub
        assert signed_in(sign_in("bob"))
        assert site.count("main", "accounts_user") == 4

        # A callback is good only in the browser that started it.
        other = requests.Session()
        other.get(callback("bob")[1])
        assert not signed_in(other)

        site.sql("main", "UPDATE accounts_user SET is_active = false WHERE sso_subject = 'ada'")
        assert not signed_in(ada)
        assert not signed_in(sign_in("ada"))
        browser, url = callback("bob")
    assert "did not let you in" in browser.get(url).text  # The provider has gone.
    assert "provider failed" in site.logs()
    assert "CLIENT-SECRET" not in site.logs()


@pytest.fixture(scope="module")
def entra(tmp_path_factory):
    """Like Entra ID, it sends no `email_verified`. Blindcheck is given only its issuer."""
    claims = {
        "ada": {"email": "ada@example.com", "xms_edov": True},
        "bob": {"email": "bob@example.com"},
        "kim": {"email": "kim@example.com", "xms_edov": False},
    }
    folder = tmp_path_factory.mktemp("entra")
    with (
        run_server_in_thread(user_claims=[User(sub=sub, claims=each) for sub, each in claims.items()]) as provider,
        fresh_environment(folder) as environment,
        Installation(folder, environment) as site,
    ):
        issuer = f"http://localhost:{provider.server_port}"
        web = site.start("web", OIDC_CLIENT_ID="blindcheck", OIDC_CLIENT_SECRET="secret", OIDC_ISSUER=issuer).ready()
        site.run("shell", "-c", PEOPLE)

        def gets_in(sub):
            browser = requests.Session()
            form = browser.get(f"{web.url}/sso/?next=/account/")
            return browser.post(form.url, {"sub": sub}).url == f"{web.url}/account/"

        yield SimpleNamespace(gets_in=gets_in, logs=site.logs)


def test_entra_ids_claim_verifies_an_address(entra):
    assert entra.gets_in("ada")


@pytest.mark.parametrize("sub", ["bob", "kim"])
def test_an_unverified_address_is_refused_and_the_log_says_why(entra, sub):
    before = entra.logs().count("xms_edov")
    assert not entra.gets_in(sub)
    assert entra.logs().count("xms_edov") == before + 1


@pytest.mark.parametrize(("seconds", "admitted"), [(30, True), (600, False)])
def test_the_providers_clock_may_be_a_little_ahead(entra, seconds, admitted):
    with time_machine.travel(time.time() + seconds):  # The provider runs in this process, and Blindcheck does not.
        assert entra.gets_in("ada") == admitted
