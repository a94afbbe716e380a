"""Which part of the timeline is in sight."""

from collections.abc import Sequence
from dataclasses import dataclass

_SPANS = (15, 30, 60, 180, 600, 1200, 3600, 10_800, 28_800, 86_400)
_PREFERRED = ("l1d_cache_refill", "ipc")


@dataclass
class Chart:
    name: str = ""
    span: float = 60
    # None follows the present.
    end: float | None = None

    def shown(self, names: Sequence[str]) -> str:
        return next((name for name in (self.name, *_PREFERRED, *names) if name in names), "")

    def next_name(self, names: Sequence[str]) -> None:
        if names:
            self.name = names[(names.index(self.shown(names)) + 1) % len(names)]

    def zoom(self, steps: int) -> None:
        self.span = _SPANS[min(max(_SPANS.index(self.span) - steps, 0), len(_SPANS) - 1)]

    def pan(self, direction: int, now: float) -> None:
        end = max(self.window(now)[1] + direction * self.span / 4, self.span)
        self.end = end if end < now else None

    def window(self, now: float) -> tuple[float, float]:
        end = max(min(self.end or now, now), self.span)
        return end - self.span, end
