import pytest
from django.test import Client, RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from blindcheck_server.proxy import client_address
from tests.cast import PASSWORD


def address(forwarded):
    return client_address(RequestFactory().get("/", headers={"X-Forwarded-For": forwarded}))


def test_guesses_behind_a_proxy_lock_out_the_guesser_alone(cast, settings):
    settings.PROXIES = 1

    def sign_in(password, forwarded):
        form = {"username": "lead", "password": password}
        return Client().post("/sign-in/", form, headers={"X-Forwarded-For": forwarded}).status_code

    for attempt in range(10):
        sign_in("a guess", f"192.0.2.{attempt}, 203.0.113.9")
    assert sign_in(PASSWORD, "192.0.2.99, 203.0.113.9") == 429
    assert sign_in(PASSWORD, "203.0.113.10") == 302


@pytest.mark.parametrize(
    ("proxies", "forwarded", "expected"),
    [
        (0, "203.0.113.9", "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
        (2, "192.0.2.1, 203.0.113.9, 198.51.100.1", "203.0.113.9"),
        (1, "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::"),
        (1, "::ffff:203.0.113.9", "203.0.113.9"),
    ],
)
def test_whose_address_counts(settings, proxies, forwarded, expected):
    settings.PROXIES = proxies
    assert address(forwarded) == expected


def test_nothing_that_a_client_sends_changes_its_address(settings):
    settings.PROXIES = 1

    @given(st.text() | st.ip_addresses().map(str))
    def check(made_up):
        assert address(f"{made_up}, 203.0.113.9") == "203.0.113.9"

    check()
