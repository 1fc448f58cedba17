"""The speed targets, measured side by side in one run: ``python -m benchmarks``, or ``make bench``."""
