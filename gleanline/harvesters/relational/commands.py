"""The command lines that an Agent job runs: dtexec, sqlcmd and bcp."""

import re
from pathlib import PureWindowsPath

from gleanline.plugins import Connection, Ref, Scope, file_ref, table_ref

_PROGRAM = re.compile(r"""(?:^|[\s\\"'])(dtexec|invoke-sqlcmd|sqlcmd|osql|bcp)(?:\.exe)?["']?\s""", re.IGNORECASE)
_COMMAND = re.compile(r'(?:"[^"]*+"|[^"\n&]|")++')
_VALUE = r"""(?:"((?:[^"]|"")*+)"|'((?:[^']|'')*+)'|([^\s"-]\S*))"""
# dtexec's switches, or their abbreviations. Agent writes the path as "\"path\"".
_PACKAGE = re.compile(
    r'(?:^|\s)[/-](?:ISServer|File|F|SQL|SQ|DTS|D)\s+(?:"(?:\\")?(.+?)(?:\\")?"|(\S+))', re.IGNORECASE
)
_COPY = re.compile(rf"\s*{_VALUE}\s+(in|out|queryout)\s+{_VALUE}", re.IGNORECASE)
_SWITCHES = {
    "server": r"(?i:ServerInstance)\s+|S\s*",
    "database": r"(?i:Database)\s+|d\s*",
    "query": r"(?i:Query)\s+|[Qq]\s*",
    "script": r"(?i:InputFile)\s+|i\s*",
}


def run_command(task: Scope, text: str, server: str, line: int) -> bool:
    """Trace each program of these three. The result is whether the text runs nothing else."""
    commands = [command for command in _COMMAND.findall(text) if command.strip()]
    traced = [_run(task, command, server, line) for command in commands]
    return bool(traced) and all(traced)


def run_package(task: Scope, switches: str, line: int) -> bool:
    found = _PACKAGE.search(switches)
    if found:
        path = PureWindowsPath(found[1] or found[2])
        _call(task, path, path.stem if path.suffix.lower() == ".dtsx" else path.name, "package", line)
    return bool(found)


def _run(task: Scope, command: str, server: str, line: int) -> bool:
    program = _PROGRAM.search(command)
    if program is None:
        return False
    name, arguments = program[1].lower(), command[program.end() :]
    if name == "dtexec":
        return run_package(task, arguments, line)
    given = _switches(arguments)
    connection = Connection("sql", given.get("server") or server, given.get("database", ""))
    if not (connection.server or connection.database):
        connection = Connection(basis="script")
    if name == "bcp":
        return _copy(task, arguments, connection, line)
    if query := given.get("query"):
        task.query(query, connection, line=line)
    elif script := given.get("script"):
        _call(task, PureWindowsPath(script), PureWindowsPath(script).name, "script", line)
    return bool(query or given.get("script"))


def _switches(arguments: str) -> dict[str, str]:
    """
    >>> _switches('-E -Q "SELECT a -d FROM t" -dDw')
    {'query': 'SELECT a -d FROM t', 'database': 'Dw'}
    """
    names = "|".join(f"(?P<{key}>{pattern})" for key, pattern in _SWITCHES.items())
    found = {}
    for switch in re.finditer(rf'"[^"]*+"|(?:^|(?<=\s))[-/](?:{names}){_VALUE}', arguments):
        for key in _SWITCHES:
            if switch[key]:
                found[key] = _unquoted(*switch.groups()[-3:])
    return found


def _unquoted(double: str | None, single: str | None, bare: str | None) -> str:
    return (double or "").replace('""', '"') or (single or "").replace("''", "'") or bare or ""


def _copy(task: Scope, arguments: str, connection: Connection, line: int) -> bool:
    found = _COPY.match(arguments)
    if found is None:
        return False
    subject, direction, file = _unquoted(*found.groups()[:3]), found[4].lower(), _unquoted(*found.groups()[4:])
    if direction == "in":
        task.write(table_ref(subject, connection), task.read(file_ref(file), line=line), "position", line=line)
    elif direction == "out":
        task.write(file_ref(file), task.read(table_ref(subject, connection), line=line), line=line)
    else:
        task.write(file_ref(file), task.query(subject, connection, line=line), line=line)
    return True


def _call(task: Scope, path: PureWindowsPath, name: str, kind: str, line: int) -> None:
    task.uses(Ref(Connection("tool", "", path.parent.name), "", name, kind), "calls", line=line)
