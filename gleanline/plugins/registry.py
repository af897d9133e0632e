"""Finds the installed plugins through the `gleanline` entry point group."""

import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

import pluggy

from gleanline.plugins import hookspecs
from gleanline.plugins.contract import Harvester
from gleanline.plugins.listing import digest


@dataclass
class Registry:
    manager: pluggy.PluginManager
    harvesters: dict[str, Harvester] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)  # harvester name -> "distribution version"
    broken: dict[str, str] = field(default_factory=dict)  # plugin name -> why it did not load
    code: dict[str, str] = field(default_factory=dict)  # harvester name -> a digest of a third party's code
    extending: list[str] = field(default_factory=list)  # the packages that offer extensions

    def versions(self, harvester: str) -> list[str]:
        """What a harvester's facts depend on: itself, and the plugins that may extend it."""
        return [
            self.packages[harvester],
            self.harvesters[harvester].version,
            self.code.get(harvester, ""),
            *self.extending,
        ]

    def is_built_in(self, harvester: str) -> bool:
        return self.packages[harvester].startswith("gleanline ")


@cache
def installed() -> Registry:
    manager = pluggy.PluginManager("gleanline")
    manager.add_hookspecs(hookspecs)
    registry = Registry(manager)
    versions: dict[object, str] = {}
    # The built-in ones come first, so that it is another's plugin which fails if it takes one of their names.
    found = sorted(
        entry_points(group="gleanline"), key=lambda entry: (not entry.value.startswith("gleanline."), entry.name)
    )
    for entry in found:
        if entry.dist not in versions:
            versions[entry.dist] = f"{entry.dist.name} {entry.dist.version}" if entry.dist else ""
        try:
            others = manager.get_plugins()
            manager.register(plugin := entry.load(), entry.name)
            registry.extending += [versions[entry.dist]] if hasattr(plugin, "gleanline_extensions") else []
            for harvesters in manager.subset_hook_caller("gleanline_harvesters", others)():
                for harvester in harvesters:
                    if harvester.name in registry.harvesters:
                        raise ValueError(f"{registry.packages[harvester.name]} has a harvester named {harvester.name}")
                    registry.harvesters[harvester.name] = harvester
                    registry.packages[harvester.name] = versions[entry.dist]
                    if not registry.is_built_in(harvester.name):
                        registry.code[harvester.name] = _code_digest(entry.module)
        except Exception as error:
            registry.broken[entry.name] = f"{type(error).__name__}: {error}"
    return registry


def _code_digest(module: str) -> str:
    """An author who edits a plugin should see the result, without raising its version each time."""
    file = Path(sys.modules[module.partition(".")[0]].__file__ or sys.modules[module].__file__ or "")
    sources = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    return digest(b"".join(source.read_bytes() for source in sources if source.is_file()))


@cache
def extensions(point: str) -> list[object]:
    """What all plugins offer for an extension point. The harvester that asks says what type they must have."""
    return [found for offered in installed().manager.hook.gleanline_extensions(point=point) for found in offered]
