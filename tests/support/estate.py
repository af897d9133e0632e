"""A folder of files to harvest, with its own settings and repository."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import zstandard

from gleanline.pipeline.harvesting import harvest
from gleanline.repository import exports
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository
from gleanline.settings import Workspace


class Estate:
    """Files go in `files`, which is harvested as a source named `estate`. Settings and state sit beside it."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.files = folder / "estate"
        self.home = folder / ".gleanline"
        self.files.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.files / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return self

    def configure(self, toml):
        (self.folder / "gleanline.toml").write_text(dedent(toml), encoding="utf-8")
        return self

    @property
    def workspace(self):
        return Workspace.load(self.folder, self.home)

    def repository(self):
        return Repository.open(self.workspace)

    def harvest(self, *paths, failing=False):
        """Harvest these paths under `files`; else the configured sources; else all of `files`."""
        workspace = self.workspace
        chosen = [self.files / path for path in paths] or ([] if workspace.settings.sources else [self.files])
        with self.repository() as repository:
            scan = harvest(workspace, repository, chosen)
        assert bool(scan.failures) == failing, scan.failures
        return scan

    @contextmanager
    def snapshot(self, as_of=None):
        with self.repository() as repository, repository.reading() as connection:
            yield Snapshot(connection, as_of)

    def mappings(self):
        with self.snapshot() as snapshot:
            return list(exports.mappings(snapshot))

    def usage(self):
        with self.snapshot() as snapshot:
            return list(exports.usage(snapshot))

    def flows(self, flow="value", parts=("object", "column")):
        """Each mapping as "source -> target", with these parts of the names."""

        def name(row, side):
            return ".".join(filter(None, (row[f"{side}_{part}"] for part in parts)))

        return {f"{name(row, 'source')} -> {name(row, 'target')}" for row in self.mappings() if row["flow"] == flow}

    def gaps(self):
        with self.snapshot() as snapshot:
            return snapshot.gaps()

    def run(self, *arguments, status=0, env=None):
        """Run the real command in a process of its own."""
        environment = {**os.environ, "GLEANLINE_HOME": str(self.home), "PYTHONUTF8": "1", **(env or {})}
        environment.pop("GLEANLINE_DEBUG", None)
        command = [sys.executable, "-m", "gleanline", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, timeout=600)
        done.stdout, done.stderr = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def rows(self, *arguments, status=0):
        return [
            json.loads(line) for line in self.run(*arguments, "--format", "jsonl", status=status).stdout.splitlines()
        ]

    def stored_bytes(self):
        """Everything in the state folder, with facts uncompressed, for tests that look for a secret."""
        with self.snapshot() as snapshot:
            packed = snapshot.connection.exec_driver_sql("SELECT facts FROM units WHERE facts IS NOT NULL").scalars()
            facts = [zstandard.decompress(blob) for blob in packed]
        return b"".join(facts + [file.read_bytes() for file in self.home.rglob("*") if file.is_file()])
