"""Pilots: small rounds with no judge and no record, which a team then talks over."""
