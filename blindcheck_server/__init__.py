"""The server: settings, URLs, the command line, processes, backups and the demo."""

import os

# As the user set it. Starting up adds and removes variables for our own sake, which must not reach a team's own code.
USERS_ENVIRONMENT = dict(os.environ)
