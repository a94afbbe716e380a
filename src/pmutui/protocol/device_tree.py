"""A device tree, as U-Boot's `fdt print` shows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_DEEPEST = 64


@dataclass
class Node:
    parent: "Node | None" = field(compare=False, repr=False)
    properties: dict[str, str] = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)

    def strings(self, name: str) -> list[str]:
        return re.findall(r'"([^"]*)"', self.properties.get(name, ""))

    def cells(self, name: str) -> list[int]:
        return [int(cell, 16) for cell in re.findall(r"0x\w{8}", self.properties.get(name, ""))]

    def _width(self, what: str) -> int:
        return next(iter(self.cells(f"#{what}-cells")), 2 if what == "address" else 1)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, pattern: str) -> "Node | None":
        """The first that is enabled, and compatible with something that matches."""
        enabled = (node for node in self.walk() if node.strings("status") != ["disabled"])
        return next(
            (n for n in enabled if re.search(pattern, " ".join(n.strings("compatible")))), None
        )

    def addresses(self) -> list[int]:
        """Of its registers, as the core sees them."""
        bus = self.parent
        if not bus:
            return []
        found = [
            row[0] for row in _rows(self.cells("reg"), bus._width("address"), bus._width("size"))
        ]
        while bus.parent:
            widths = bus._width("address"), bus.parent._width("address"), bus._width("size")
            windows = _rows(bus.cells("ranges"), *widths)
            found = [
                next((at - low + high for low, high, size in windows if low <= at < low + size), at)
                for at in found
            ]
            bus = bus.parent
        return found


def _rows(cells: list[int], *widths: int) -> list[list[int]]:
    if not 0 < sum(widths) <= len(cells):
        return []
    left = iter(cells)
    return [
        [sum(next(left) << 32 * shift for shift in reversed(range(width))) for width in widths]
        for _ in range(len(cells) // sum(widths))
    ]


def parse(output: str) -> Node | None:
    """None unless the whole tree is there."""
    top = Node(None)
    path = [top]
    for line in map(str.strip, output.splitlines()):
        if line.endswith("{") and len(path) < _DEEPEST:
            path[-1].children.append(Node(path[-1] if len(path) > 1 else None))
            path.append(path[-1].children[-1])
        elif line == "};" and len(path) > 1:
            path.pop()
        elif line.endswith(";") and len(path) > 1:
            name, _, value = line[:-1].partition(" = ")
            path[-1].properties[name] = value
    return top.children[0] if len(path) == 1 and len(top.children) == 1 else None
