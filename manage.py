#!/usr/bin/env python3
from blindcheck_server.cli import main

if __name__ == "__main__":
    main()
