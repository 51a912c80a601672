"""Watching a validated judge on each period's traffic.

actions    what a lead does: starting a watch, changing it, pushing a period
steps      the worker's step: scoring, labelling, re-checks and dropping text, each when it is due
evidence   keeping a period's figures, and adding them up to an alarm
dropping   removing a period's text from both databases
timeline   reading the periods and their figures, for pages and the API
"""
