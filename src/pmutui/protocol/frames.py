"""Printable frames that share a line with plain text.

A frame is `{`, then base64 without padding of (sequence: 2 bytes, code: 1, payload, CRC-32: 4),
then `}`. It holds no line ending, so a shell that receives one by mistake never runs it.
"""

import binascii
import re
import struct
import zlib
from dataclasses import dataclass

_HEADER = struct.Struct("<HB")
_CRC_SIZE = 4
_LONGEST = 2048
_SHORTEST = 10
_FRAME = re.compile(rb"\{([^{}]{%d,%d})\}" % (_SHORTEST, _LONGEST))
_BASE64 = re.compile(rb"[A-Za-z0-9+/]*")


@dataclass(frozen=True)
class Frame:
    sequence: int
    code: int
    payload: bytes = b""

    def encode(self) -> bytes:
        body = _HEADER.pack(self.sequence, self.code) + self.payload
        body += zlib.crc32(body).to_bytes(_CRC_SIZE, "little")
        return b"{" + binascii.b2a_base64(body, newline=False).rstrip(b"=") + b"}"


@dataclass(frozen=True)
class Damaged:
    """Something between braces that failed its check."""


def payload_room(wire_bytes: int) -> int:
    """The largest payload whose frame fits in so many bytes."""
    return (wire_bytes - 2) * 3 // 4 - _HEADER.size - _CRC_SIZE


def _decode(text: bytes) -> Frame | Damaged:
    if len(text) % 4 == 1 or not _BASE64.fullmatch(text):
        return Damaged()
    body = binascii.a2b_base64(text + b"==")
    if zlib.crc32(body[:-_CRC_SIZE]) != int.from_bytes(body[-_CRC_SIZE:], "little"):
        return Damaged()
    sequence, code = _HEADER.unpack_from(body)
    return Frame(sequence, code, body[_HEADER.size : -_CRC_SIZE])


class FrameReader:
    """Splits a byte stream into frames and the text around them."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> list[Frame | Damaged | bytes]:
        data = self._held + data
        # Nearly every read is one whole frame.
        if (whole := _FRAME.fullmatch(data)) and isinstance(frame := _decode(whole[1]), Frame):
            self._held = b""
            return [frame]
        found: list[Frame | Damaged | bytes] = []
        position = 0
        for match in _FRAME.finditer(data):
            decoded = _decode(match[1])
            if isinstance(decoded, Damaged) and not _looks_like_frame(match[1]):
                continue
            found += [data[position : match.start()], decoded]
            position = match.end()
        start = data.rfind(b"{", position)
        if start < 0 or not _may_become_frame(data[start + 1 :]):
            start = len(data)
        found.append(data[position:start])
        self._held = data[start:]
        return [item for item in found if item != b""]


def _looks_like_frame(text: bytes) -> bool:
    # Noise rarely makes these, and text between braces nearly always has them.
    return b"\r\n" not in text and text.count(b" ") < 2


def _may_become_frame(text: bytes) -> bool:
    return len(text) <= _LONGEST and b"}" not in text and _looks_like_frame(text)
