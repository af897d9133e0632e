"""Advice for someone who runs a command in the wrong folder."""

import os
from pathlib import Path

from gleanline.settings import Workspace


def has_repository(workspace: Workspace) -> bool:
    return bool(workspace.settings.repository.url) or (workspace.home / "repository.db").exists()


def workspace_above(workspace: Workspace) -> Path | None:
    return _first_workspace(workspace, list(workspace.folder.parents))


def nothing_harvested(workspace: Workspace) -> str:
    nearby = _first_workspace(workspace, [*workspace.folder.parents, workspace.folder / "gleanline-demo"])
    harvest = "`gleanline harvest`" if workspace.settings.sources else "`gleanline harvest PATH`"
    advice = f"Go to {nearby}, which has a repository, or run {harvest} here." if nearby else f"Run {harvest} first."
    return f"Nothing has been harvested into {workspace.home} yet. {advice}"


def _first_workspace(workspace: Workspace, folders: list[Path]) -> Path | None:
    if workspace.home != workspace.folder / ".gleanline":  # the state folder was chosen, so the folder is not at fault
        return None
    return next((folder for folder in folders if os.path.exists(folder / ".gleanline/repository.db")), None)
