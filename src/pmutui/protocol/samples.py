"""A batch of samples, as numbers of seven bits to a byte, the lowest first.

A sample is the change in the PC, which on ARM is halved. With registers, there follow: how far the
counter had run past its overflow, a mask of the registers that changed, and the change in each. A
change has its sign in its lowest bit, and each batch starts from zeros.
"""

from collections.abc import Iterator
from typing import NamedTuple


class Sample(NamedTuple):
    pc: int
    overshoot: int
    registers: tuple[int, ...]


def _numbers(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


def decode_pcs(data: bytes, word_size: int, pc_unit: int = 2) -> tuple[int, ...]:
    """Of a batch without registers."""
    mask, pc = (1 << 8 * word_size) - 1, 0
    return tuple([pc := pc + pc_unit * (n >> 1 ^ -(n & 1)) & mask for n in _numbers(data)])


def decode(data: bytes, word_size: int, pc_unit: int = 2) -> list[Sample]:
    mask = (1 << 8 * word_size) - 1
    numbers, samples, pc = _numbers(data), [], 0
    registers = [0] * (32 if word_size == 8 else 15)
    for number in numbers:
        pc = pc + pc_unit * (number >> 1 ^ -(number & 1)) & mask
        overshoot, changed = next(numbers), next(numbers)
        for index in range(changed.bit_length()):
            if changed >> index & 1:
                change = next(numbers)
                registers[index] = registers[index] + (change >> 1 ^ -(change & 1)) & mask
        samples.append(Sample(pc, overshoot, tuple(registers)))
    return samples
