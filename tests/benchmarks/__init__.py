"""Each module's `run` yields figures. They are reported, and never asserted."""

from dataclasses import dataclass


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
