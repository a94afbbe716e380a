"""A sitting in one append-only file.

After the line `pmutui recording VERSION` come chunks: a 32-bit length, a CRC-32, and deflated JSON.
Each holds a list of entries, [seconds, board, kind, fields]. Boards and programs are entries too,
the latter with their whole ELF. A file that was cut short opens up to its last whole chunk.
"""

import asyncio
import base64
import json
import re
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from pmutui.errors import InputError
from pmutui.program import elf
from pmutui.program.elf import Program
from pmutui.session import record_codec
from pmutui.state.records import Record
from pmutui.text import one_line

VERSION = 1
_OPENING = re.compile(rb"pmutui recording (\d{1,6})\n")
_HEADER = struct.Struct("<II")
_FLUSH_SECONDS = 0.5
_LARGEST_CHUNK = 1 << 30
_ENTRIES_PER_CHUNK = 2000
_KEPT_PROGRAMS = 16


@dataclass(frozen=True)
class RecordedBoard:
    source: str
    link: str


class Recorder:
    def __init__(self, path: Path, on_failure: Callable[[str], None]) -> None:
        """A recording that is there already becomes FILE.old. Any other file is left alone."""
        self.path, self.failure, self._on_failure = path, "", on_failure
        self.began = time.monotonic()
        self._entries: list[object] = []
        self._programs: dict[Program, int] = {}
        self._program_count = 0
        self._timer: asyncio.TimerHandle | None = None
        try:
            if path.is_file() and path.stat().st_size:
                with path.open("rb") as old:
                    if not _OPENING.match(old.readline(64)):
                        raise InputError(f"{path} exists, and is not a recording. Name another.")
                path.replace(f"{path}.old")
            self._file = path.open("wb", buffering=0)
            self._file.write(b"pmutui recording %d\n" % VERSION)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None

    def add(self, board: str, record: Record | RecordedBoard) -> None:
        if not self.failure:
            fields = record_codec.encode(record, self._program_number)
            self._append(board, type(record).__name__, fields)

    def _append(self, board: str, kind: str, fields: object) -> None:
        self._entries.append([round(time.monotonic() - self.began, 3), board, kind, fields])
        if len(self._entries) >= _ENTRIES_PER_CHUNK:
            self.flush()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)

    def _program_number(self, program: Program) -> int:
        if program not in self._programs:
            self._program_count += 1
            self._programs[program] = self._program_count
            file = base64.b64encode(program.file).decode()
            fields = {"number": self._program_count, "name": program.name, "file": file}
            self._append("", "Program", fields)
            _forget_oldest(self._programs)
        return self._programs[program]

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        entries, self._entries, self._timer = self._entries, [], None
        if not entries or self.failure:
            return
        body = zlib.compress(json.dumps(entries, separators=(",", ":")).encode(), 3)
        left = memoryview(_HEADER.pack(len(body), zlib.crc32(body)) + body)
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            self.failure = f"Recording to {self.path} has stopped: {error.strerror}."
            self._on_failure(self.failure)

    def close(self) -> None:
        self.flush()
        self._file.close()


def _forget_oldest(programs: dict[Any, Any]) -> None:
    """Writer and reader forget alike, so neither grows in a sitting of many builds."""
    if len(programs) > _KEPT_PROGRAMS:
        del programs[next(iter(programs))]


class Recording:
    def __init__(self, path: Path) -> None:
        self.path, self.is_cut_short = path, False
        self._open().close()

    def _open(self) -> BinaryIO:
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise InputError(f"Cannot read {one_line(str(self.path))}: {error.strerror}.") from None
        opening = _OPENING.match(file.readline(64))
        if opening and int(opening[1]) <= VERSION:
            return file
        file.close()
        if not opening:
            raise InputError(f"{self.path} is not a pmutui recording.")
        raise InputError(
            f"{self.path} is in recording format {int(opening[1])}, and this pmutui reads up to "
            f"format {VERSION}. Upgrade pmutui."
        )

    def _bodies(self) -> Iterator[bytes]:
        with self._open() as file:
            while header := file.read(_HEADER.size):
                size, checksum = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
                body = file.read(size) if size <= _LARGEST_CHUNK else b""
                if not body or zlib.crc32(body) != checksum:
                    self.is_cut_short = True
                    return
                yield body

    def _entries(self, body: bytes) -> Any:
        return json.loads(zlib.decompressobj().decompress(body, _LARGEST_CHUNK))

    def seconds(self) -> float:
        last = b""
        for last in self._bodies():  # noqa: B007 - only the last is wanted
            pass
        return float(self._entries(last)[-1][0]) if last else 0

    def __iter__(self) -> Iterator[tuple[float, str, Record | RecordedBoard]]:
        programs: dict[int, Program] = {}
        kinds = record_codec.KINDS | {"RecordedBoard": RecordedBoard}
        try:
            for body in self._bodies():
                for seconds, board, kind, fields in self._entries(body):
                    if kind == "Program":
                        data = base64.b64decode(fields["file"])
                        programs[fields["number"]] = elf.parse(one_line(fields["name"]), data)
                        _forget_oldest(programs)
                    elif kind in kinds:
                        record = record_codec.decode(kinds[kind], fields, programs)
                        yield float(seconds), one_line(board), record
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
            raise InputError(
                f"{self.path} is damaged: one of its entries cannot be read."
            ) from None
