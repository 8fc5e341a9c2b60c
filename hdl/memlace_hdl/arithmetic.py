"""Small arithmetic for pipelines."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Mux, Value

from .pipeline import Pipeline

SHALLOW_TERMS = 8  # the most that a compact pipeline can add in one clock


def least(a: Value, b: Value) -> Value:
    return Mux(a < b, a, b)


def most(a: Value, b: Value) -> Value:
    return Mux(a < b, b, a)


def below(a: Value, b: Value) -> Value:
    """``a < b`` as the sign of a difference. If either is signed, that is a shorter path."""
    return (a - b)[-1]


def saturate(value: Value, bits: int) -> Value:
    """An unsigned number, or the largest that ``bits`` can hold."""
    return Mux(value[bits:].any(), (1 << bits) - 1, value[:bits])


def select(p: Pipeline, choices: Sequence[tuple[Value, Value]]) -> Value:
    """The value of the one (flag, value) whose flag is high."""
    if p.compact:  # a chain is smaller, and a tree is quicker
        return reduce(lambda rest, choice: Mux(*choice, rest), choices[1:], choices[0][1])
    return reduce(or_, (Mux(flag, value, 0) for flag, value in choices))


def size(difference: Value) -> Value:
    """The absolute value of the difference of two unsigned numbers, in their width."""
    bits, negative = difference[:-1], difference[-1]
    return ((bits ^ negative.replicate(len(bits))) + negative)[: len(bits)]


def tree(p: Pipeline, groups: Sequence[Sequence[Value]]) -> list[Value]:
    """The sum of each group, in one step a level."""
    step = p.register if any(len(group) > SHALLOW_TERMS for group in groups) else p.cut
    while any(len(group) > 1 for group in groups):
        groups = step(
            level=[
                [g[n] + g[n + 1] if n + 1 < len(g) else g[n] for n in range(0, len(g), 2)]
                for g in groups
            ]
        )
    return [group[0] for group in groups]


def symmetric_filter(
    p: Pipeline, groups: Sequence[Sequence[Value]], weights: Sequence[int]
) -> list[Value]:
    """Weigh and add each group of unsigned taps, with shifts in place of multipliers."""
    middle = len(weights) // 2
    bits = (((1 << len(groups[0][0])) - 1) * sum(weights)).bit_length()
    pairs = p.register(
        pair=[[g[n] + g[-1 - n] for n in range(middle)] + [g[middle]] for g in groups]
    )
    # Terms of like size are neighbours, which keeps the first adders narrow.
    digits = [
        (shift, n)
        for shift in range(max(weights).bit_length())
        for n in range(middle + 1)
        if weights[n] >> shift & 1
    ]
    totals = tree(p, [[pair[n].shift_left(shift) for shift, n in digits] for pair in pairs])
    return [total[:bits] for total in totals]
