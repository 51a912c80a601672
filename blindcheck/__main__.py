"""`python -m blindcheck`, which is the `blindcheck` command."""

import sys
from importlib import import_module

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # Python puts the current folder first, where a user's validation.py would replace ours.
    import_module("blindcheck_server.cli").main()
