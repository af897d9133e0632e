"""Loading Neo4j, against batched `UNWIND ... MERGE`: `python -m benchmarks.graph [FLOWS]`. Needs Java and Maven."""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import NamedTuple

import psutil

from benchmarks.estates import write_estate
from benchmarks.harness import gleanline, report, timed
from gleanline.graph import loader
from gleanline.graph.connection import connect
from gleanline.graph.model import KEY, OURS, Relationship, Vertex, label_pattern
from gleanline.graph.projection import Projection, collecting_rarely
from gleanline.graph.state import create_schema
from gleanline.repository.overview import overview
from gleanline.repository.snapshot import Snapshot
from gleanline.repository.store import Repository, chunks
from gleanline.settings import Workspace
from gleanline.settings.graph import Neo4jSettings
from tests.support.neo4j import Neo4j, running_neo4j

FLOWS_PER_FILE = 88
WARM_UP_FLOWS = 30_000
SERVER = {"options": ("-Xms2g", "-Xmx2g", "-XX:+UseParallelGC"), "page_cache": "4g"}


class Cost(NamedTuple):
    wall: float
    cpu: float  # ours and the server's
    gained: int  # nodes and relationships


def merge_everything(workspace: Workspace, repository: Repository) -> None:
    """The usual way: the same rows and indexes, 10,000 rows to a transaction, each merged on what identifies it."""
    with connect(workspace.settings.neo4j) as session, repository.reading() as connection, collecting_rarely():
        create_schema(session)
        projection = Projection(Snapshot(connection), f"merged {workspace.folder.name}", workspace.settings.curation)

        def merge(statements: Iterable[tuple[str, dict]]) -> None:
            grouped = defaultdict(list)
            for statement, row in statements:
                grouped[statement].append(row)
            for statement, rows in grouped.items():
                for part in chunks(rows, 10_000):
                    session.run(f"UNWIND $rows AS row {statement}", rows=part).consume()
                    part.clear()  # or the driver keeps them, which would count as the loader's memory

        batches = projection.batches()
        for batch in batches:
            merge(node_merges(projection.stored(batch)))
        for batch in batches:
            details, relationships = projection.connections(batch)
            merge(node_merges(details))
            merge(relationship_merges(relationships))


def node_merges(vertices: list[Vertex]) -> Iterator[tuple[str, dict]]:
    for vertex in vertices:
        labels = label_pattern(vertex.labels)
        yield f"MERGE (n:{OURS} {{{KEY}: row.{KEY}}}) SET n += row, n{labels}", vertex.properties


def relationship_merges(relationships: list[Relationship]) -> Iterator[tuple[str, dict]]:
    ends = f"MATCH (a:{OURS} {{{KEY}: row.source}}) MATCH (b:{OURS} {{{KEY}: row.target}})"
    for link in relationships:
        name = "expression" if link.type == "STEP_TO" else "process"
        identity = f"{{{name}: row.about.{name}}}" if name in link.properties else ""
        row = {"source": link.source, "target": link.target, "about": link.properties}
        yield f"{ends} MERGE (a)-[r:{link.type} {identity}]->(b) SET r += row.about", row


def harvested(folder: Path, flows: int) -> Path:
    write_estate(folder / "estate", -(-flows // FLOWS_PER_FILE))
    gleanline(folder, "harvest", "estate")
    return folder


def peak_megabytes(until: Event) -> float:
    peak = psutil.Process().memory_info().rss
    while not until.wait(0.1):
        peak = max(peak, psutil.Process().memory_info().rss)
    return peak / 2**20


def measure(server: Neo4j, folder: Path, work: Callable[[Workspace, Repository], object]) -> Cost:
    workspace, process = Workspace.load(folder, folder / ".gleanline"), psutil.Process(server.process.pid)
    workspace.settings.neo4j = Neo4jSettings(uri=server.uri, password=server.password)
    size = "MATCH (n:Lineage) RETURN count(n) AS size UNION ALL MATCH ()-[r]->() RETURN count(r) AS size"
    before, finished = sum(number for (number,) in server.run(size)), Event()
    with Repository.open(workspace) as repository, ThreadPoolExecutor() as pool:
        memory, started = pool.submit(peak_megabytes, finished), sum(process.cpu_times()[:2])
        try:
            timing = timed(lambda: work(workspace, repository))
        finally:
            finished.set()
        served = sum(process.cpu_times()[:2]) - started
    gained = sum(number for (number,) in server.run(size)) - before
    spent = f"{timing.wall:.2f} s; CPU {timing.cpu:.2f} s here and {served:.2f} s in Neo4j; {memory.result():.0f} MB"
    print(f"  {folder.name}, {work.__name__}: {gained:,} nodes and relationships in {spent}", flush=True)
    return Cost(timing.wall, timing.cpu + served, gained)


def change_package(folder: Path, area: int) -> None:
    package = folder / f"estate/etl/StageArea{area}.dtsx"
    package.write_text(package.read_text().replace(f"GetArea{area}", "GetArea0"))
    gleanline(folder, "harvest")


def main(flows: int = 1_000_000) -> None:
    """Both ways write to one warm server. The loader goes second, so it meets the larger database."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        large = pool.submit(harvested, Path(name, "full"), flows)  # while the server starts and warms up
        with running_neo4j(**SERVER) as server:
            small = harvested(Path(name, "warm-up"), WARM_UP_FLOWS)
            for work in (merge_everything, loader.load):
                measure(server, small, work)
            folder = large.result()
            with Repository.open(Workspace.load(folder, folder / ".gleanline")) as store, store.reading() as connection:
                print(f"{overview(connection).flows:,} flows, harvested after {time.monotonic() - began:.0f} s")
            merged, full = measure(server, folder, merge_everything), measure(server, folder, loader.load)
            assert full.gained == merged.gained, "the two ways gave different graphs"
            changes = []
            for area in range(1, 6):
                change_package(folder, area)
                changes.append(measure(server, folder, loader.load).wall)
    report("MERGE / full load, seconds", merged.wall, full.wall, at_least=2)
    report("MERGE / full load, CPU seconds", merged.cpu, full.cpu)
    report("one package (median of 5) / full load, %", 100 * sorted(changes)[2], full.wall, at_most=2)
    print(f"The benchmark took {(time.monotonic() - began) / 60:.1f} minutes.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
