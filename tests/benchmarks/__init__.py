"""Each module's `run` yields figures. They are reported, and never asserted."""

import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self):
        verdict = ""
        if self.at_most is not None:
            verdict = (
                f"{'met' if self.value <= self.at_most else 'MISSED'}: at most {self.at_most:g}"
            )
        if self.at_least is not None:
            verdict = (
                f"{'met' if self.value >= self.at_least else 'MISSED'}: at least {self.at_least:g}"
            )
        return f"{self.name:62}{self.value:10.4g} {self.unit:14}{verdict}"


def cpu_seconds(pid):
    """By the kernel's clock for that process, as /proc counts only hundredths."""
    return time.clock_gettime(~pid << 3 | 2)


def megabytes(pid):
    """The most that it has had resident."""
    return (
        int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    )
