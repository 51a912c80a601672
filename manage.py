#!/usr/bin/env python3
from blindcheck.cli import main

if __name__ == "__main__":
    main()
