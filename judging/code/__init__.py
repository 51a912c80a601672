"""Judges that are the team's own code. The code runs on the team's machine, in a child process, and never on a server.

child, processes and pool run it, for a command and for a runner alike, and need no Django. client joins them to the run
loop. On a server, relay stands in for the code, and offers holds the calls that pass between it and the runners.
"""
