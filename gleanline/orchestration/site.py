"""Where the settings are, and what things are called in Dagster."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import dagster as dg

from gleanline.errors import GleanlineError, UsageError
from gleanline.identity import ident
from gleanline.pipeline.sources import Source, choose
from gleanline.plugins.secrets import redact
from gleanline.repository.store import Repository
from gleanline.settings import Workspace


@dataclass(frozen=True)
class Site:
    folder: Path
    home: Path
    prefix: str = ""

    @classmethod
    def at(cls, folder: str | None = None, home: str | None = None, prefix: str = "") -> "Site":
        workspace = Workspace.load(Path(folder) if folder else None, Path(home) if home else None)
        return cls(workspace.folder, workspace.home, prefix)

    def workspace(self) -> Workspace:
        """Read for each step, so that most edits to the settings need no reload."""
        return Workspace.load(self.folder, self.home)

    @contextmanager
    def opened(self) -> Iterator[tuple[Workspace, Repository]]:
        """An error that a user can mend fails the step with its message. One in the settings is not retried."""
        try:
            workspace = self.workspace()
            with Repository.open(workspace) as repository:
                yield workspace, repository
        except GleanlineError as error:
            raise dg.Failure(redact(str(error)), allow_retries=not isinstance(error, UsageError)) from None

    def key(self, *parts: str) -> dg.AssetKey:
        return dg.AssetKey([plain(part) for part in (self.prefix, *parts) if part])

    def source_key(self, source: str) -> dg.AssetKey:
        return self.key("source", source)

    def name(self, *parts: str) -> str:
        return "_".join(plain(part) for part in (self.prefix, *parts) if part)

    def job(
        self,
        name: str,
        assets: Sequence[dg.AssetsDefinition],
        description: str = "",
        config: dg.RunConfig | None = None,
    ) -> Any:
        """Dagster keeps the type of what this returns private."""
        limit = {"dagster/max_runtime": str(int(self.longest_run().total_seconds()))}
        return dg.define_asset_job(name, assets, config, description or None, run_tags=limit)

    def longest_run(self) -> timedelta:
        return timedelta(hours=self.workspace().settings.dagster.max_run_hours)

    def retry_policy(self) -> dg.RetryPolicy:
        settings = self.workspace().settings.dagster
        return dg.RetryPolicy(settings.retries, settings.retry_seconds, dg.Backoff.EXPONENTIAL)


def plain(name: str) -> str:
    """Dagster's names are ASCII words. A number keeps apart the names that would become one.

    >>> plain("sales"), plain("sales-eu") == plain("sales eu")
    ('sales', False)
    """
    word = re.sub(r"\W", "_", name, flags=re.ASCII)
    return word if word == name else f"{word}_{ident(name) % 10_000:04}"


def source_names(workspace: Workspace) -> list[str]:
    """The configured sources; with none, those that were harvested by path."""
    if workspace.settings.sources:
        return list(workspace.settings.sources)
    try:
        with Repository.open(workspace, create=False) as repository:
            return [source.name for source in choose(workspace, repository)]
    except UsageError:
        raise UsageError(
            f"There are no sources in {workspace.folder / 'gleanline.toml'}. `gleanline init` writes them."
        ) from None


def find_source(workspace: Workspace, repository: Repository, name: str) -> Source:
    for source in choose(workspace, repository):
        if source.name == name:
            return source
    raise UsageError(f"The source {name} is no longer in the settings. Reload the definitions.")
