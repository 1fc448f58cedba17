"""From an address to the source that it names. Each kind of source has a file here."""
