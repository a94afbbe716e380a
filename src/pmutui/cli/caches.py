"""`pmutui caches`."""

from argparse import Namespace

from pmutui.arm.caches import Cache
from pmutui.cli import headless, status, wiring
from pmutui.export import json_documents, words
from pmutui.session.fleet import Fleet
from pmutui.session.target import Target


def caches(options: Namespace) -> int:
    async def read(target: Target) -> tuple[Cache, ...]:
        return target.facts.caches

    async def work(fleet: Fleet) -> int:
        outcomes = await fleet.each_target(read)
        headless.report_errors(outcomes)
        if options.format == "json":
            headless.write(json_documents.document(outcomes, json_documents.caches))
        else:
            tables = (
                "\n  ".join([outcome.title, *words.cache_rows(outcome.value)]) + "\n"
                for outcome in outcomes
                if outcome.value is not None
            )
            headless.write("\n".join(tables))
        return status.of_boards(outcome.error for outcome in outcomes)

    return headless.with_fleet(wiring.boards(options), work)
