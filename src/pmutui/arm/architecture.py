"""The instruction sets that pmutui runs programs on."""

from enum import Enum


class Architecture(Enum):
    AARCH64 = "aarch64"
    ARM = "arm"
    ARMV6 = "armv6"
    # Only under Linux.
    X86_64 = "x86_64"

    @property
    def word_size(self) -> int:
        return 4 if self.family is Architecture.ARM else 8

    @property
    def family(self) -> "Architecture":
        """As an ELF header has it."""
        return Architecture.ARM if self is Architecture.ARMV6 else self

    @property
    def title(self) -> str:
        titles = {"aarch64": "AArch64", "arm": "32-bit ARM", "armv6": "ARMv6", "x86_64": "x86-64"}
        return titles[self.value]

    @property
    def gnu_triple(self) -> str:
        return f"{self.value}-linux-gnu" if self.word_size == 8 else "arm-linux-gnueabihf"
