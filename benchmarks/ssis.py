"""Measures the SSIS harvester: `python -m benchmarks.ssis [--speed | --coverage] [FOLDER...]`.

With no folder, it writes an estate of its own. Coverage harvests each folder as an estate apart;
`FOLDER,FOLDER` is one estate.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from lxml import etree

from benchmarks.estates import write_estate
from benchmarks.harness import gleanline, report, timed
from gleanline.linker.catalog import Entity
from gleanline.linker.frame import Frame
from gleanline.linker.steps import Steps
from gleanline.linker.values import Rows
from gleanline.pipeline.harvesting import harvest
from gleanline.plugins import facts
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository
from gleanline.settings import Workspace

ROUNDS = 5
SUFFIXES = (".dtsx", ".dtproj", ".conmgr", ".params", ".dtsconfig")
# The gaps that can leave a column without its source.
EXPLAINING = (
    "broken-column dynamic-sql missing-file opaque-script run-time-value sql-unparsed undeclared-routine "
    "unknown-column unknown-component"
).split()
SQL_CONSTANT = "no source and no gap, as for a constant or the clock in a query"


def copy_distinct(folders: list[Path], target: Path) -> list[Path]:
    """Copy each distinct package once, with the files that packages need. Returns the packages."""
    seen, packages = set(), []
    for number, folder in enumerate(folders):
        for file in sorted(folder.rglob("*"), key=lambda path: (len(path.parts), path)):
            if file.suffix.lower() not in SUFFIXES or not file.is_file():
                continue
            data, is_package = file.read_bytes(), file.suffix.lower() == ".dtsx"
            if is_package and data in seen:
                continue
            seen.add(data)
            # Under these names, no copy is passed over as a build's output.
            parts = [f"{part}_" if part.lower() in ("bin", "obj") else part for part in file.relative_to(folder).parts]
            copy = target.joinpath(str(number), *parts)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
            packages += [copy] * is_package
    return packages


def speed(folders: list[Path], scratch: Path) -> None:
    packages = copy_distinct(folders, scratch / "packages")
    print(f"{len(packages)} distinct packages, {sum(file.stat().st_size for file in packages) / 1e6:.1f} MB")

    def parse() -> None:
        for file in packages:
            etree.parse(file, etree.XMLParser(huge_tree=True))

    def cold() -> None:
        gleanline(Path(tempfile.mkdtemp(dir=scratch)), "harvest", scratch / "packages", ok=(0, 1))

    def pair() -> tuple[float, float]:
        before, harvested, after = timed(parse).cpu, timed(cold).cpu, timed(parse).cpu
        return harvested, (before + after) / 2

    cold()  # an installed copy has its bytecode, which this writes
    # A machine's speed drifts, so each harvest is compared with the parsing just before and after it.
    pairs = sorted((pair() for _ in range(ROUNDS)), key=lambda times: times[0] / times[1])
    print("ratios:", ", ".join(f"{harvested / parsed:.1f}" for harvested, parsed in pairs))
    report("cold harvest / lxml, CPU, median", *pairs[ROUNDS // 2], at_most=15)


class Tally:
    """Watches the linker follow each data flow: what its queries return, and what reaches each written column."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.queries: Counter[str] = Counter()
        self.columns: Counter[str] = Counter()
        self._results: set[int] = set()
        self._written: dict[tuple[int, int], bool] = {}

    def watch(self, steps: Steps, frame: Frame, step: facts.AnyStep, follow=Steps.follow) -> None:
        position, writes = len(steps._rows), len(frame.trace.writes)
        follow(steps, frame, step)
        (self._results.add if isinstance(step, facts.Run) else self._results.discard)(position)
        if frame.process.declaration.attributes.get("type") != "Data Flow":
            return
        if isinstance(step, facts.Expect) and step.rows in self._results:
            self.queries[self._compare(frame, steps._rows[step.rows], step.columns)] += 1
        if isinstance(step, facts.Write):
            for write in frame.trace.writes[writes:]:
                mapped = {write.target.column(name) for name, _ in steps._rows[step.rows].columns}
                for column, value in write.columns.items():
                    if column not in mapped:  # an identity or a default, which the table fills
                        continue
                    key = frame.process.id, column
                    self._written[key] = self._written.get(key, False) or bool(value.sources)

    def _compare(self, frame: Frame, rows: Rows, columns: list[facts.Column]) -> str:
        cached, found = {column.name.casefold() for column in columns}, set(rows.index)
        if any(isinstance(opening.source, Entity) for opening in rows.openings):
            return "undecided: it selects * from a table that is not declared"
        if rows.openings or not rows.columns:
            if self.verbose:
                print(frame.location, "has no known result")
            return "undecided: a procedure is not declared, or the SQL was not read"
        if cached == found or (len(rows.columns) == len(columns) and found - cached == {""}):
            return "same columns"
        if self.verbose:
            print(frame.location, "only cached:", sorted(cached - found), "only found:", sorted(found - cached))
        return "more columns than were cached" if cached < found else "a cached column is missing"

    def count_columns(self, snapshot: Snapshot) -> None:
        nodes = snapshot.nodes()
        explained = {gap.node: gap.code for gap in snapshot.gaps() if gap.code in EXPLAINING}
        for (task, column), has_source in self._written.items():
            if has_source:
                verdict = "from a stored column"
            elif nodes[column].attributes.get("filled") not in (None, "default", "identity"):
                verdict = "from a constant or a variable in the package"
            else:
                verdict = f"no source, with the gap {explained[task]}" if task in explained else SQL_CONSTANT
                if self.verbose:
                    print(nodes[task].location, nodes[column].name, verdict)
            self.columns[verdict] += 1
        self._written.clear()


def coverage(estates: list[list[Path]], scratch: Path, verbose: bool) -> None:
    tally = Tally(verbose)
    for number, folders in enumerate(estates):
        workspace = Workspace.load(scratch, scratch / f"state{number}")
        with (
            Repository.open(workspace) as repository,
            patch.object(Steps, "follow", lambda *arguments: tally.watch(*arguments)),
            patch("gleanline.pipeline.linking.cores", lambda: 1),
        ):
            for failure in harvest(workspace, repository, folders).failures:
                print("not read:", failure)
            with repository.reading() as connection:
                tally.count_columns(Snapshot(connection))
    for title, counts in (("Mapped destination columns", tally.columns), ("Source and lookup queries", tally.queries)):
        print(f"{title}: {counts.total()}")
        for name, count in counts.most_common():
            print(f"  {name}: {count} ({count / counts.total():.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--coverage", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="list each column and query that falls short")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        estates = [[Path(folder).resolve() for folder in joined.split(",")] for joined in options.folders]
        if not estates:
            estates = [[scratch / "estate"]]
            write_estate(scratch / "estate", 2000)
        if not options.coverage:
            speed([folder for folders in estates for folder in folders], scratch)
        if not options.speed:
            coverage(estates, scratch, options.verbose)


if __name__ == "__main__":
    main()
