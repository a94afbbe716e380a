"""The instruction sets that the monitor is built for."""

from enum import Enum


class Architecture(Enum):
    AARCH64 = "aarch64"
    ARM = "arm"
    ARMV6 = "armv6"

    @property
    def word_size(self) -> int:
        return 8 if self is Architecture.AARCH64 else 4

    @property
    def family(self) -> "Architecture":
        """As an ELF header has it."""
        return Architecture.ARM if self is Architecture.ARMV6 else self

    @property
    def title(self) -> str:
        return {"aarch64": "AArch64", "arm": "32-bit ARM", "armv6": "ARMv6"}[self.value]

    @property
    def gnu_triple(self) -> str:
        return "aarch64-linux-gnu" if self is Architecture.AARCH64 else "arm-linux-gnueabihf"
