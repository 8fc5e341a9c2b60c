"""The filters that the edge engines share, as streams. Each is exact, and cannot overflow."""

from collections.abc import Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from amaranth import Array, Cat, Module, Mux, Value

from memlace_model import front_end as model
from memlace_model.front_end import PIXEL_BITS, ROUGHNESS_BITS, SMOOTH_FRACTION
from memlace_model.sizing import Sizing
from memlace_model.window import Border

from .arithmetic import least, most, saturate, size, symmetric_filter, tree
from .folded_filter import FoldedFilter
from .pipeline import Pipeline
from .streams import forward
from .window import Stencil

SMOOTH_BITS = PIXEL_BITS + SMOOTH_FRACTION
MAGNITUDE_BITS = SMOOTH_BITS + 1
SECTOR_BITS = max(model.Sector).bit_length()
CONTRAST_BITS = SMOOTH_BITS + 3
PATCH_SIZE = 2 * model.PATCH_RADIUS + 1
TEXTURE_BITS = ((PATCH_SIZE**2 << ROUGHNESS_BITS) >> model.PATCH_SHIFT).bit_length()


class Smooth(Stencil):
    """``pixel`` → ``smooth``: the cascade of boxes as one kernel, down and then across.

    With one lane and a ``fold`` above 1, each of the two is a FoldedFilter.
    """

    def __init__(self, sigma: float, sizing: Sizing) -> None:
        boxes = ([1] * box for box in model.BOXES[sigma])
        self.weights: list[int] = reduce(np.convolve, boxes, np.ones(1, int)).tolist()
        radius = model.smoothing_radius(sigma)
        planes = {"pixel": PIXEL_BITS}, {"smooth": SMOOTH_BITS}
        super().__init__(sizing, *planes, radius, Border.MIRROR)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        down = symmetric_filter(p, list(zip(*self.rows(p), strict=True)), self.weights)
        (strip,) = self.columns(p, down)
        totals = symmetric_filter(p, self.around(strip), self.weights)
        return {"smooth": [self.scaled(total) for total in totals]}

    @staticmethod
    def scaled(total: Value) -> Value:
        return total.shift_left(SMOOTH_FRACTION)[-SMOOTH_BITS:]

    def elaborate(self, platform: Any) -> Module:
        if self.sizing.fold == 1 or self.lanes > 1 or not self.radius:
            return super().elaborate(platform)
        m, source = Module(), self.i
        for down in (True, False):
            bits = source.p.shape().plane_bits
            m.submodules += (part := FoldedFilter(bits, self.weights, down, self.sizing))
            m.d.comb += part.width.eq(self.width)
            forward(m, source, part.i)
            source = part.o
        forward(m, source, self.o)
        m.d.comb += self.o.p.eq(
            Cat(self.scaled(source.p.value[0]), source.p.row_end, source.p.frame_end)
        )
        return m


class Median(Stencil):
    """``pixel`` → ``median`` of each 3×3 window. The lanes share the sorting of the columns."""

    def __init__(self, sizing: Sizing) -> None:
        super().__init__(sizing, {"pixel": PIXEL_BITS}, {"median": PIXEL_BITS}, 1, Border.REPLICATE)

    @staticmethod
    def sort(p: Pipeline, triples: list[list[Value]]) -> list[list[Value]]:
        for first in (0, 1, 0):
            triples = [list(triple) for triple in triples]
            for triple in triples:
                a, b = triple[first : first + 2]
                triple[first : first + 2] = least(a, b), most(a, b)
            triples = p.register(sorted=triples)
        return triples

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        rows = p.cut(row=self.rows(p))
        columns = self.sort(p, [list(column) for column in zip(*rows, strict=True)])
        strips = self.columns(p, *(list(rank) for rank in zip(*columns, strict=True)))
        ranks = self.sort(p, [triple for strip in strips for triple in self.around(strip)])
        n = self.lanes
        candidates = [[ranks[x][2], ranks[n + x][1], ranks[2 * n + x][0]] for x in range(n)]
        return {"median": [triple[1] for triple in self.sort(p, candidates)]}


class Gradient(Stencil):
    """``grey``, ``bits`` wide → the ``magnitude`` and ``sector`` of its central differences."""

    def __init__(self, bits: int, sizing: Sizing) -> None:
        result = {"magnitude": bits + 1, "sector": SECTOR_BITS}
        super().__init__(sizing, {"grey": bits}, result, 1, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        above, level, below = self.rows(p)
        p.carry(gy=[b - a for a, b in zip(above, below, strict=True)])
        level = p.cut(level=level)
        (strip,) = self.columns(p, level)
        gx = p.cut(gx=[right - left for left, _, right in self.around(strip)])
        gy = p.drop("gy")
        p.carry(rising=[a[-1] ^ b[-1] for a, b in zip(gx, gy, strict=True)])
        pairs = p.register(size=[[size(a), size(b)] for a, b in zip(gx, gy, strict=True)])
        p.carry(steep=[y > x for x, y in pairs])
        pairs = p.cut(size=pairs)
        pairs = p.register(
            sorted=[
                [Mux(steep, y, x), Mux(steep, x, y)]
                for steep, (x, y) in zip(p["steep"], pairs, strict=True)
            ]
        )
        terms = p.cut(
            term=[[big, (small + (small << 1)) >> 3, small + (small << 2)] for big, small in pairs]
        )
        diagonal = [five_small > big << 1 for big, _, five_small in terms]
        return {
            "magnitude": [big + part for big, part, _ in terms],
            "sector": [
                Cat(Mux(slanted, rising, steep), slanted)
                for slanted, rising, steep in zip(diagonal, p["rising"], p["steep"], strict=True)
            ],
        }


class Roughness(Gradient):
    """``pixel`` → ``roughness``: the magnitude of the unsmoothed gradient, saturated."""

    def __init__(self, sizing: Sizing) -> None:
        planes = {"pixel": PIXEL_BITS}, {"roughness": ROUGHNESS_BITS}
        Stencil.__init__(self, sizing, *planes, 1, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        lengths = p.cut(length=super().compute(p)["magnitude"])
        return {"roughness": [saturate(n, ROUGHNESS_BITS) for n in lengths]}


class Ridge(Stencil):
    """``magnitude`` and ``sector`` → ``magnitude``, and ``ridge`` at its peaks."""

    def __init__(self, sizing: Sizing) -> None:
        source = {"magnitude": MAGNITUDE_BITS, "sector": SECTOR_BITS}
        result = {"magnitude": MAGNITUDE_BITS, "ridge": 1}
        super().__init__(sizing, source, result, 1, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        rows = [self.around(strip) for strip in self.columns(p, *self.rows(p))]

        def neighbour(lane: int, sector: Value, side: int) -> Value:
            steps = (model.ALONG[direction] for direction in model.Sector)
            return Array(rows[1 + side * dy][lane][1 + side * dx] for dy, dx in steps)[sector]

        sectors = list(enumerate(p.drop("sector")))
        centre, before, after = p.cut(
            centre=[middle for _, middle, _ in rows[1]],
            before=[neighbour(lane, sector, -1) for lane, sector in sectors],
            after=[neighbour(lane, sector, +1) for lane, sector in sectors],
        )
        peaks = [(c > b) & (c >= a) for c, b, a in zip(centre, before, after, strict=True)]
        return {"magnitude": centre, "ridge": peaks}


class Patch(Stencil):
    """``roughness`` → ``patch``: a sixteenth of its sum over each 5×5 window."""

    def __init__(self, sizing: Sizing) -> None:
        planes = {"roughness": ROUGHNESS_BITS}, {"patch": TEXTURE_BITS}
        super().__init__(sizing, *planes, model.PATCH_RADIUS, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        (strip,) = self.columns(p, tree(p, list(zip(*self.rows(p), strict=True))))
        # Neighbouring lanes share the sums of two and of four columns.
        ones = list(strip)
        p.carry(fifth=ones[PATCH_SIZE - 1 :])
        twos = p.cut(two=[a + b for a, b in pairwise(ones[:-1])])
        fours = p.cut(four=[a + b for a, b in zip(twos[:-2], twos[2:], strict=True)])
        return {
            "patch": [(a + b) >> model.PATCH_SHIFT for a, b in zip(fours, p["fifth"], strict=True)]
        }


class Texture(Stencil):
    """``patch`` → ``texture``: the least of the four at the window's corners."""

    def __init__(self, sizing: Sizing) -> None:
        planes = {"patch": TEXTURE_BITS}, {"texture": TEXTURE_BITS}
        super().__init__(sizing, *planes, model.PATCH_OFFSET, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        rows = self.rows(p)
        top, bottom = p.cut(top=rows[0], bottom=rows[-1])
        down = p.cut(down=[least(a, b) for a, b in zip(top, bottom, strict=True)])
        (strip,) = self.columns(p, down)
        return {"texture": [least(row[0], row[-1]) for row in self.around(strip)]}


class Contrast(Stencil):
    """``smooth`` → ``contrast``: the sum of its absolute differences from eight neighbours."""

    def __init__(self, sizing: Sizing) -> None:
        planes = {"smooth": SMOOTH_BITS}, {"contrast": CONTRAST_BITS}
        super().__init__(sizing, *planes, 1, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        rows = [self.around(strip) for strip in self.columns(p, *self.rows(p))]
        differences = p.cut(
            difference=[
                [rows[1][n][1] - rows[1 + dy][n][1 + dx] for dy, dx in model.NEIGHBOURS]
                for n in range(self.lanes)
            ]
        )
        sizes = p.register(size=[[size(d) for d in lane] for lane in differences])
        return {"contrast": tree(p, sizes)}
