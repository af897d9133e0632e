"""The files of SSIS's text and XML log providers. Each is read in blocks, from where the last harvest stopped."""

import codecs
import re
import time
from collections.abc import Iterator
from datetime import tzinfo
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from gleanline.errors import InputError
from gleanline.identity import ident
from gleanline.operations.runs import dates
from gleanline.operations.runs.events import COMPLETED, END, Batch, Event, Execution, Log, Stream, guid, message
from gleanline.plugins import decode, parse_xml

BLOCK = 2_000_000  # bytes
_SUFFIXES = (".log", ".txt", ".csv", ".xml")
_QUIET_SECONDS = 60  # after which a last line without a line break counts as whole
_GUID = r"\{[0-9A-Fa-f-]{36}\}"
# Nothing is quoted, though a source and a message can hold commas, and a message line breaks.
_RECORD = re.compile(
    rf"^([^,\n]+),([^,\n]*),([^,\n]*),(.{{0,2000}}?),({_GUID}|),({_GUID}),([^,\n]*),([^,\n]*),(-?\d*),[^,\n]*,", re.M
)
_FIELDS = "event computer operator source sourceid executionid starttime endtime datacode message".split()
_HEADER = re.compile(r"^\ufeff?#Fields: event,.*", re.M)
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
Record = tuple[str, ...]  # of _FIELDS


def read_files(log: Log, path: Path, zone: tzinfo | None, day_first: bool | None) -> None:
    if not path.exists():
        raise InputError(f"there is no {path}")
    files = [file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES] if path.is_dir() else [path]
    for file in sorted(filter(Path.is_file, files), key=lambda file: (file.stat().st_mtime, file)):
        try:
            with file.open("rb") as data:
                reader = _File(data, file.stat().st_mtime)
                if reader.kind:
                    reader.read(Stream(log, "file", file.relative_to(path).as_posix()), zone, day_first)
                elif file == path and data.tell():
                    raise InputError("it is not a log that SSIS's text or XML provider wrote")
        except (OSError, InputError) as error:
            reason = str(getattr(error, "strerror", None) or error)
            log.failures.append(reason if file == path else f"{file.name}: {reason}")


class _File:
    def __init__(self, data: IO[bytes], changed: float) -> None:
        self._data, self._changed = data, changed
        head = data.read(8192)
        self._mark = head[:2] if head[:2] in _WIDE else b""
        self._encoding = _WIDE.get(self._mark, "latin-1")  # only to find where records end
        start = head.decode(self._encoding, "replace").replace("\0", "")
        is_text = "#Fields: event," in start[:100] or _RECORD.search(start)
        self.kind = "text" if is_text else "xml" if "<dtslog" in start else ""

    def read(self, stream: Stream, zone: tzinfo | None, day_first: bool | None) -> None:
        if "offset" in stream.mark and self._digest(stream.mark["offset"]) != stream.mark["digest"]:
            stream.restart()
        if day_first is None:
            day_first = stream.mark.get("day_first")
        for records, offset in self._blocks(stream.mark.get("offset", 0)):
            if day_first is None and any(dates.has_order(record[7] or record[6]) for record in records):
                times = (record[7] or record[6] for found, _ in self._blocks(0) for record in found)
                day_first = dates.is_day_first(times, self._changed, zone)
            batch = _events(records, zone, bool(day_first))
            stream.add(batch, {"offset": offset, "digest": self._digest(offset), "day_first": day_first})

    def _digest(self, offset: int) -> int:
        start = self._data.seek(max(0, offset - 500))
        return ident(self._data.read(offset - start).hex())

    def _blocks(self, offset: int) -> Iterator[tuple[list[Record], int]]:
        """The whole records of each block, and where the next starts."""
        while True:
            self._data.seek(offset)
            block = self._data.read(BLOCK)
            rough, full = block.decode(self._encoding, "replace"), len(block) == BLOCK
            if not (whole := rough[: self._end_of_records(rough, full)]):
                if full:
                    raise InputError(f"it has an entry of over {BLOCK // 1_000_000} MB at byte {offset:,}")
                return
            size = len(whole.encode(self._encoding))
            text = decode((self._mark if offset else b"") + block[:size])
            offset += size
            yield (_xml_records(text) if self.kind == "xml" else _text_records(text, offset == size)), offset

    def _end_of_records(self, text: str, full: bool) -> int:
        if self.kind == "xml":  # the closing </dtslogs> is overwritten when more is logged
            before, closing, _ = text.rpartition("</dtslog>")
            return len(before) + len(closing)
        end = text.rfind("\n") + 1
        if not full:
            last = _RECORD.match(text, end)
            return len(text) if last and (last[1] == END or time.time() - self._changed > _QUIET_SECONDS) else end
        while end and not _RECORD.match(text, end):  # the last message may go on in the next block
            end = text.rfind("\n", 0, end - 1) + 1
        return end


def _text_records(text: str, first: bool) -> list[Record]:
    before, *parts = _RECORD.split(_HEADER.sub("", text))
    if first and before.strip() and not parts:
        raise InputError("its lines have no execution id between commas. In SSIS, log every column")
    return [tuple(parts[at : at + len(_FIELDS)]) for at in range(0, len(parts), len(_FIELDS))]


def _xml_records(text: str) -> list[Record]:
    entries = re.findall(r"<dtslog>.*?</dtslog>", _NOT_XML.sub(" ", text), re.S)
    found = [{str(part.tag).lower(): part.text for part in entry} for entry in parse_xml(f"<a>{''.join(entries)}</a>")]
    if not all(entry.get("executionid") for entry in found):
        raise InputError("an entry has no execution id. In SSIS, log every column")
    return [tuple((entry.get(name) or "").strip() for name in _FIELDS) for entry in found]


def _events(records: list[Record], zone: tzinfo | None, day_first: bool) -> Batch:
    execution_of, moment = lru_cache(Execution.of_guid), lru_cache(partial(dates.parse, zone=zone, day_first=day_first))
    batch = []
    for name, computer, operator, source, source_id, execution, started, ended, code, text in records:
        times = moment(started or ended), moment(ended or started)
        usual = COMPLETED if name == END else 0
        number = int(code) if re.fullmatch(r"-?\d{1,18}", code) else usual
        event = Event(name, computer, operator, source, guid(source_id), *times, number, message(text))
        batch.append((execution_of(execution), event))
    return batch
