"""The job `harvest` under Dagster, against the command: `python -m benchmarks.orchestration [FILES...]`."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.estates import write_estate
from benchmarks.harness import Timing, gleanline, python, report, timed

JOB = "-m", "dagster", "job", "execute", "-m", "gleanline.orchestration.definitions", "-j", "harvest"


def cold_and_unchanged(folder: Path, harvest: Callable[[], object]) -> tuple[Timing, Timing]:
    shutil.rmtree(folder / ".gleanline", ignore_errors=True)
    return timed(harvest), timed(harvest, repeat=2)


def measure(folder: Path, files: int) -> None:
    write_estate(folder / "estate", files)
    (folder / "gleanline.toml").write_text('[sources.estate]\npath = "estate"\n')
    (folder / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    os.environ["DAGSTER_HOME"] = str(folder)
    python(folder, "-m", "dagster", "instance", "info")  # makes its tables
    time.sleep(2)  # the stamp of a file that has only just been written is not trusted
    commands = cold_and_unchanged(folder, lambda: gleanline(folder, "harvest"))
    jobs = cold_and_unchanged(folder, lambda: python(folder, *JOB))
    for what, job, command in zip(("cold", "unchanged"), jobs, commands, strict=True):
        report(f"{files:,} files, {what}, job / command, seconds", job.wall, command.wall)
        report(f"{files:,} files, {what}, job / command, CPU seconds", job.cpu, command.cpu)


def main(sizes: list[int]) -> None:
    for files in sizes:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), files)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1000, 10_000])
