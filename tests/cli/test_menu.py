import pkgutil
from importlib import import_module

import typer

from gleanline import cli
from gleanline.cli.app import app
from gleanline.cli.menu import SECTIONS


def all_commands():
    for module in pkgutil.iter_modules(cli.__path__):
        import_module(f"gleanline.cli.{module.name}")
    return typer.main.get_command(app).commands


def test_help_lists_every_command_in_full(estate):
    assert sorted(name for section in SECTIONS.values() for name in section) == sorted(all_commands())
    shown = estate.run("--help").stdout
    assert shown.index("  harvest ") < shown.index("  impact ") < shown.index("  annotate ")
    assert "...\n" not in shown.partition("Start:")[2]


def test_each_command_is_registered_by_the_modules_listed_for_it():
    homes = {name: modules.split() for section in SECTIONS.values() for name, modules in section.items()}
    for name, command in all_commands().items():
        for inner in getattr(command, "commands", {"": command}).values():
            assert inner.callback.__module__.rpartition(".")[2] in homes[name], name


def test_a_misspelt_command_gets_the_nearest(estate):
    assert "Did you mean 'impact'" in estate.run("imapct", "x", status=2).stderr
