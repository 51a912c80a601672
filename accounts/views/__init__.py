"""Signing in, a project's people, and the admin's pages. None needs the judge database."""
