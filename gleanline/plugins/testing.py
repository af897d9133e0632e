"""The conformance suite. A plugin's tests inherit it, and name the harvester and a folder of its files:

class TestMyHarvester(HarvesterConformance):
    harvester = "mine"
    samples = Path(__file__).parent / "samples"
"""

import shutil
from pathlib import Path
from typing import ClassVar

import pytest
import sqlalchemy as sa
from zstandard import decompress

from gleanline.pipeline.harvesting import harvest
from gleanline.pipeline.merging import Scan
from gleanline.records import FILTER, VALUE, Edge
from gleanline.repository import exports
from gleanline.repository.schema import units
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository
from gleanline.settings import Workspace


class Trial:
    """A copy of some sample files, with a repository of its own."""

    def __init__(self, folder: Path) -> None:
        self.files = folder / "samples"
        self.files.mkdir(parents=True)
        self._folder = folder

    def harvest(self) -> Scan:
        workspace = Workspace.load(self._folder, self._folder / "state")
        with Repository.open(workspace) as repository:
            scan = harvest(workspace, repository, [self.files])
            with repository.reading() as connection:
                snapshot = Snapshot(connection)
                self.nodes = snapshot.nodes()
                self.edges: list[Edge] = sorted(
                    e for e, _ in snapshot.edges((VALUE, FILTER, "reads", "writes", "calls"))
                )
                self.gaps = snapshot.gaps()
                self.mappings = list(exports.mappings(snapshot))
                stated = sa.select(units.c.harvester, units.c.path, units.c.facts).where(units.c.facts.is_not(None))
                self.facts = {(name, path): decompress(facts) for name, path, facts in connection.execute(stated)}
        return scan

    def flows(self) -> set[str]:
        """Each value flow, as `object.column -> object.column`."""
        pattern = "{source_object}.{source_column} -> {target_object}.{target_column}"
        return {pattern.format_map(row) for row in self.mappings if row["flow"] == VALUE}

    def stored(self) -> bytes:
        return b"".join([*self.facts.values(), *(file.read_bytes() for file in (self._folder / "state").iterdir())])


class HarvesterConformance:
    harvester: ClassVar[str]
    samples: ClassVar[Path]
    secrets: ClassVar[tuple[str, ...]] = ()  # the passwords that stand in the samples

    def write_samples(self, folder: Path) -> None:
        """Override this if the samples are generated."""
        shutil.copytree(self.samples, folder, dirs_exist_ok=True)

    @pytest.fixture
    def trial(self, tmp_path: Path) -> Trial:
        """The samples, harvested once."""
        return self._harvested(tmp_path / "first")

    def _harvested(self, folder: Path) -> Trial:
        trial = Trial(folder)
        self.write_samples(trial.files)
        assert trial.harvest().failures == []
        assert self._own_files(trial), f"the {self.harvester} harvester stated no facts about the samples"
        return trial

    def _own_files(self, trial: Trial) -> list[Path]:
        paths = [trial.files / path for name, path in sorted(trial.facts) if name == self.harvester]
        return [file for path in paths for file in ([path] if path.is_file() else sorted(path.rglob("*.*")))]

    def test_the_samples_give_lineage(self, trial: Trial) -> None:
        assert trial.flows()

    def test_facts_and_ids_do_not_depend_on_the_run_or_the_folder(self, trial: Trial, tmp_path: Path) -> None:
        other = self._harvested(tmp_path / "some where" / "élse")
        assert other.facts == trial.facts
        assert other.nodes == trial.nodes
        assert other.edges == trial.edges

    def test_unchanged_files_are_not_read_again(self, trial: Trial) -> None:
        scan = trial.harvest()
        assert (scan.read, scan.opened, scan.closed) == (0, 0, 0)

    def test_a_changed_file_is_read_again(self, trial: Trial) -> None:
        for file in self._own_files(trial):
            file.write_bytes(file.read_bytes() + b"\n")
            scan = trial.harvest()
            assert scan.read or scan.failures, f"a change to {file.name} went unnoticed"

    def test_no_flow_dangles(self, trial: Trial) -> None:
        assert {node for edge in trial.edges for node in (edge.source, edge.target)} <= trial.nodes.keys()

    def test_no_secret_is_stored(self, trial: Trial) -> None:
        """Those of `secrets`, and a password added to each connection string in the samples."""
        samples = {file: file.read_bytes() for file in trial.files.rglob("*") if file.is_file()}
        for secret in self.secrets:
            assert any(secret.encode() in data for data in samples.values()), f"no sample holds {secret}"
        for file, data in samples.items():
            file.write_bytes(data.replace(b";Initial Catalog=", b";Password=Planted-Pw7;Initial Catalog="))
        reported = str(trial.harvest().failures).encode()
        for secret in (*self.secrets, "Planted-Pw7"):
            assert secret.encode() not in trial.stored() + reported

    def test_a_damaged_file_is_reported_and_loses_nothing(self, trial: Trial) -> None:
        before = trial.flows()
        for file in self._own_files(trial):
            whole = file.read_bytes()
            file.write_bytes(whole[: len(whole) // 2] + b"\0\0\xfe<{")
            reasons = [why for _, why in trial.harvest().failures]
            assert reasons, f"damage to {file.name} was not reported"
            assert not any("failed on it" in why for why in reasons), f"raise InputError for damaged input: {reasons}"
            assert trial.flows() == before
            file.write_bytes(whole)
