"""Data attribution on model-a53, against the misses that really happened."""

from benchmarks import Figure
from rig.ground_truth import LAYOUTS, score
from rig.machines import configure
from rig.sessions import connected


async def run():
    for late in [*map(str, range(9)), "0-8"]:
        async with connected(configure(".", profile="model-a53", model={"skid": late})) as target:
            for layout, (_, *wanted) in LAYOUTS.items():
                found = await score(target, layout)
                ranks = "all first" if list(found.first) == wanted else f"WRONG {found.first}"
                name = f"skid {late}, {layout}: {ranks}, {found.resolved_percent:.0f}% resolved"
                if found.right_percent is None:
                    yield Figure(name, 0, "addresses")
                else:
                    yield Figure(name, found.right_percent, "% right", at_least=90)
