"""U-Boot's legacy image header, for the U-Boots whose `go` does not work."""

import struct
import zlib

from pmutui.arm.architecture import Architecture

MAGIC = 0x27051956
_HEADER = struct.Struct(">7I4B32s")
HEADER_SIZE = _HEADER.size
_OS_UBOOT, _STANDALONE, _UNCOMPRESSED = 17, 1, 0
_ARCHITECTURES = {Architecture.ARM: 2, Architecture.AARCH64: 22}


def wrap(code: bytes, address: int, architecture: Architecture) -> bytes:
    """Loaded at `address - HEADER_SIZE`, the code is in place for `go` and `bootm` alike."""
    sizes = (0, len(code), address, address, zlib.crc32(code))
    kinds = (_OS_UBOOT, _ARCHITECTURES[architecture.family], _STANDALONE, _UNCOMPRESSED)
    unsigned = _HEADER.pack(MAGIC, 0, *sizes, *kinds, b"pmutui monitor")
    return _HEADER.pack(MAGIC, zlib.crc32(unsigned), *sizes, *kinds, b"pmutui monitor") + code
