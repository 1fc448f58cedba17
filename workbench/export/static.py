"""The page's own styles and scripts, in forms that fit inside one file."""

import base64
import posixpath
import re

from workbench.locations import ASSETS

THEMES = ("light", "dark")
_IMPORT = re.compile(r'(?<=from ")\.\.?/[\w./-]+\.mjs(?=")')
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def _read(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def page_styles() -> str:
    """Every style sheet, in the order of their names."""
    return "".join(_read(f"styles/{path.name}") for path in sorted((ASSETS / "styles").glob("*.css")))


def drawing_styles(theme: str) -> str:
    """With the theme's colours written out, because few programs that read SVG know CSS variables."""
    light, _, dark = _read("styles/theme.css").partition(':root[data-theme="dark"]')
    values = dict(re.findall(r"(--[\w-]+):\s*([^;]+);", light + dark if theme == "dark" else light))
    rules = _COMMENT.sub("", _read("styles/drawing.css"))
    return re.sub(r"var\((--[\w-]+)\)", lambda match: values[match[1]], rules)


def modules(entry: str) -> dict[str, str]:
    """An import map: the module and all that it imports, by path, each as a ``data:`` URL."""
    found: dict[str, str] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        source = _read(f"scripts/{name}")
        # A module at a data: URL has no folder, so its relative imports become names in the map.
        for relative in _IMPORT.findall(source):
            waiting.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), relative)))
            source = source.replace(f'"{relative}"', f'"{waiting[-1]}"')
        found[name] = f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
    return found
