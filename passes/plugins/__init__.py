"""Passes from outside the project: files that the user names, and installed packages."""

from passes.plugins.files import Plugins, load_plugins
from passes.plugins.loading import PluginError
from passes.plugins.packages import registry

__all__ = ["PluginError", "Plugins", "load_plugins", "registry"]
