"""Fails when a change makes the program miss its budget. It needs pytest-asyncio."""

import pytest

from pmutui.api import Program, connect

# Your own board, and your own ELF or C file, go here.
BOARD, PROGRAM = "model-a53", Program("matmul", [32, 1])


@pytest.mark.asyncio
async def test_the_multiply_keeps_to_its_budget() -> None:
    async with connect(BOARD) as board:
        result = await board.stat(PROGRAM, events="instructions,l1d_miss_ratio", repeat=3)
    assert result.exit_status == 0, result.ending
    assert result.counts["instructions"] < 400_000
    assert result.metrics["l1d_miss_ratio"] < 1
