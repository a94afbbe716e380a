"""The two instruction sets that the monitor runs on."""

from enum import Enum


class Architecture(Enum):
    AARCH64 = "aarch64"
    ARM = "arm"

    @property
    def word_size(self) -> int:
        return 8 if self is Architecture.AARCH64 else 4

    @property
    def title(self) -> str:
        return "AArch64" if self is Architecture.AARCH64 else "32-bit ARM"

    @property
    def gnu_triple(self) -> str:
        return "aarch64-linux-gnu" if self is Architecture.AARCH64 else "arm-linux-gnueabihf"
