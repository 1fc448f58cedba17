"""The cache, jobs and background tasks. Nothing here knows what the page shows."""
