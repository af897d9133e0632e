"""Runs the Dagster UI, its daemon and the viewer on loopback, until it is told to stop."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from gleanline.errors import GleanlineError, UsageError
from gleanline.orchestration.assembly import diagnose
from gleanline.orchestration.instance import fail_dead_runs, instance_folder
from gleanline.orchestration.metadata import VIEWER
from gleanline.settings import Workspace
from gleanline.viewer.server import running

HOST = "127.0.0.1"
STOP_SECONDS = 30

# Dagster has a process group of its own, so that Ctrl+C reaches only this process, which then stops it in order.
if sys.platform == "win32":
    _FLAGS, _INTERRUPT, _STOPS = subprocess.CREATE_NEW_PROCESS_GROUP, signal.CTRL_BREAK_EVENT, [signal.SIGBREAK]
else:
    _FLAGS, _INTERRUPT, _STOPS = 0, signal.SIGTERM, [signal.SIGHUP]


def serve(workspace: Workspace, port: int | None = None, viewer_port: int | None = None) -> None:
    """Print both addresses once they answer, and return after Ctrl+C."""
    diagnose(workspace)  # so that a mistake shows here, not in a log
    port = port or workspace.settings.dagster.port
    if _answers(port):
        raise UsageError(f"Port {port} is in use. Choose another with --port, or under [dagster] in gleanline.toml.")
    fail_dead_runs(workspace)
    for stop in (signal.SIGINT, signal.SIGTERM, *_STOPS):
        signal.signal(stop, signal.default_int_handler)
    log = workspace.home / "dagster.log"
    with (
        suppress(KeyboardInterrupt),
        running(workspace, viewer_port) as viewer,
        _dagster(workspace, port, viewer, log) as process,
    ):
        announced = False
        while process.poll() is None:
            if not announced and _answers(port):
                print(f"Dagster: http://{HOST}:{port}\nViewer:  {viewer}", flush=True)
                print("Press Ctrl+C to stop.", file=sys.stderr)
                announced = True
            time.sleep(0.5)
        raise GleanlineError(f"Dagster has stopped. Its log is {log}.")


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def _dagster(workspace: Workspace, port: int, viewer: str, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    arguments = ["dev", "-m", "gleanline.orchestration.definitions", "--host", HOST, "--port", str(port)]
    places = {"GLEANLINE_HOME": str(workspace.home), "DAGSTER_HOME": str(instance_folder(workspace)), VIEWER: viewer}
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "dagster", *arguments],
            cwd=workspace.folder,
            env=os.environ | places,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=_FLAGS,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ask first. Runs in progress outlive Dagster's own shutdown, so they are asked too, and then recorded as ended."""
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    try:
        process.send_signal(_INTERRUPT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.terminate()
        psutil.wait_procs(family, STOP_SECONDS / 3)
    finally:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
