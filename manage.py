#!/usr/bin/env python3
from recsite.cli import main

if __name__ == "__main__":
    main()
