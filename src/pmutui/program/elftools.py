"""pyelftools, which is imported on first use because it would hold up the console's first frame."""

import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile


def read(data: bytes) -> "ELFFile":
    from elftools.elf.elffile import ELFFile

    return ELFFile(io.BytesIO(data))
