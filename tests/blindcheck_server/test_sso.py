"""Single sign-on, between a real web process and an OpenID Connect provider on loopback."""

import requests
from oidc_provider_mock import User, run_server_in_thread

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
