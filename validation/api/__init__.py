"""The JSON API. Like a page, a route parses, calls an action and presents; the rules live in the actions."""
