"""Posting forms as a browser does, with the hidden fields of a page that was really rendered."""

import html
import re

from tests.cast import client_of

AS_A_BROWSER = {"Accept": "text/html", "Referer": "http://testserver/account/"}


def browser_of(user):
    return client_of(user, enforce_csrf_checks=True, headers=AS_A_BROWSER)


def hidden_fields(page):
    found = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def fresh_form(client, **typed):
    return hidden_fields(client.get("/account/")) | typed
