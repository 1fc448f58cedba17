"""Where the files that come with the app are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel carries the assets inside the package; a checkout keeps them at its top level.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"

LOOPBACK = "127.0.0.1"
