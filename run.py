"""Sets up a virtual environment in `.venv` and runs something in it. It needs only Python 3.11 or newer.

python run.py demo [--no-serve]
python run.py test [pytest arguments]
python run.py lint
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "demo": ("embedded", [["gleanline", "demo"]]),
    "test": ("dev", [["pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]]),
    "lint": ("dev", [["ruff", "format", "--check", "."], ["ruff", "check", "."], ["mypy"]]),
}


def install(extra: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    marker = ROOT / ".venv" / f"installed-{extra}"
    if marker.exists() and marker.read_text() == wanted:
        return
    print("Installing into .venv. This happens once, and takes a few minutes.", file=sys.stderr)
    venv.create(ROOT / ".venv", with_pip=True)
    run("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".[{extra}]")
    marker.write_text(wanted)


def run(*module: str) -> None:
    process = subprocess.Popen([PYTHON, "-m", *module], cwd=ROOT)
    try:
        process.wait()
    except KeyboardInterrupt:  # it got Ctrl+C too. Killed now, as by subprocess.run, it would leave its servers behind
        process.wait()
        raise
    if process.returncode:
        sys.exit(process.returncode)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Gleanline needs Python 3.11 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extra, commands = TASKS[sys.argv[1]]
    install(extra)
    try:
        for command in commands:
            run(*command, *sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
