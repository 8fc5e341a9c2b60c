"""Winograd's F(2, 3): two neighbouring sums of three taps, from four products in place of six.

Along a row, a 3×3 window then needs six multipliers. Along both axes, it needs four.
"""

from collections.abc import Sequence

from amaranth import Module, Value

from .arithmetic import tree
from .multiplier import products
from .pipeline import Pipeline, registered

Grid = Sequence[Sequence[Value]]

PRODUCTS = 4  # for two sums
GROWTH = 2  # the bits by which a factor is wider than the weights that it is made of


def transposed(grid: Grid) -> list[list[Value]]:
    return [list(column) for column in zip(*grid, strict=True)]


def factors(m: Module, rows: Grid) -> list[list[Value]]:
    """The four factors for each row of three weights, two clocks later.

    A middle weight may be one bit wider than the others.
    """
    result = []
    for first, middle, last in rows:
        ends, bits = registered(m, "ends", first + last), len(first) + GROWTH
        both = [(total[:bits]).as_signed() for total in (ends + middle, ends - middle)]
        result.append([first, *registered(m, "factor", both), last])
    return result


def _operands(taps: Sequence[Value]) -> list[list[Value]]:
    """What the factors multiply, for each pair of sums along a line of taps."""
    fours = (taps[n : n + PRODUCTS] for n in range(0, len(taps) - 2, 2))
    return [[a - c, b + c, c - b, d - b] for a, b, c, d in fours]


def _sums(p: Pipeline, fours: Grid) -> list[list[Value]]:
    """The two sums from each four products. The halving is exact."""
    halves = p.cut(
        half=[[a, (b + c).shift_right(1), (b - c).shift_right(1), d] for a, b, c, d in fours]
    )
    return p.cut(sum=[[a + b, c + d] for a, b, c, d in halves])


def in_pairs(p: Pipeline, rows: Grid, weights: Grid) -> list[Value]:
    """Add steps to ``p`` that correlate three rows of taps with 3×3 weights, for even lanes."""
    by_product = transposed(factors(p.outer, weights))
    operands = [_operands(row) for row in rows]
    groups = [
        list(zip(down, by_product[n], strict=True))
        for pair in zip(*operands, strict=True)
        for n, down in enumerate(transposed(pair))
    ]
    totals = tree(p, products(p, groups))
    fours = [totals[n : n + PRODUCTS] for n in range(0, len(totals), PRODUCTS)]
    return [total for pair in _sums(p, fours) for total in pair]


def block_factors(m: Module, weights: Grid) -> list[list[Value]]:
    """The 4×4 factors that ``in_blocks`` needs for 3×3 weights, four clocks later."""
    return transposed(factors(m, transposed(factors(m, weights))))


def in_blocks(p: Pipeline, rows: Grid, by_row: Grid) -> list[Value]:
    """Like ``in_pairs``, for four rows of taps. Gives the upper sums, and then the lower.

    The factors are needed two steps after the taps.
    """
    lines = transposed(p.cut(down=[_operands(column)[0] for column in transposed(rows)]))
    operands = p.cut(operand=[_operands(line) for line in lines])
    groups = [
        list(zip(four, row, strict=True))
        for block in zip(*operands, strict=True)
        for four, row in zip(block, by_row, strict=True)
    ]
    pairs = _sums(p, products(p, groups))
    blocks = (pairs[n : n + PRODUCTS] for n in range(0, len(pairs), PRODUCTS))
    upper, lower = transposed(_sums(p, [column for b in blocks for column in transposed(b)]))
    return upper + lower
