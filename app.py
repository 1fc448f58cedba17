"""Starts Pass Workbench: ``python app.py [PATH ...]``."""

from workbench.cli import main

if __name__ == "__main__":
    main()
