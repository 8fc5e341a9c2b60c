"""Canny in hardware: two thresholds once, then hysteresis until no weak pixel touches an edge."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Mux, ShapeLike, Value
from amaranth.lib import data
from amaranth.lib.wiring import In

from memlace_model.canny import LOW_FRACTION, THRESHOLD_BITS, Canny
from memlace_model.sizing import Sizing
from memlace_model.window import Border

from . import front_end as filters
from .arithmetic import saturate, tree
from .beats import Beat
from .circuit import Circuit, E
from .flow import Branch, Flow
from .linker import Linker, unlinked
from .pipeline import Pipeline, Pointwise
from .stage import Stage
from .statistics import LEVEL_BITS

CHAINS = {"edge": 1, "weak": 1}
RIDGES = {"magnitude": filters.MAGNITUDE_BITS, "ridge": 1}


def ridges(flow: Flow, smooth: Branch) -> Branch:
    """``smooth`` → the ``magnitude`` of its gradient, and the ``ridge`` where that peaks."""
    gradient = flow.add(filters.Gradient(filters.SMOOTH_BITS, flow.sizing), smooth, grey="smooth")
    return flow.add(filters.Ridge(flow.sizing), gradient)


class DoubleThreshold(Pointwise):
    """``magnitude``, ``ridge`` and the first level → ``edge`` at the strong pixels, and ``weak``.

    The low threshold is ``low`` sixteenths of the level, rounded down.
    """

    def __init__(
        self,
        sizing: Sizing,
        source: Mapping[str, ShapeLike] = RIDGES,
        result: Mapping[str, ShapeLike] = CHAINS,
        levels: int = 1,
    ) -> None:
        self.compact = sizing.compact
        beat = Beat(sizing.lanes, source, levels=data.ArrayLayout(LEVEL_BITS, levels))
        super().__init__(beat, Beat(sizing.lanes, result), low=In(LOW_FRACTION + 1))

    def level(self, n: int) -> Value:
        return saturate(self.i.p.levels[n], THRESHOLD_BITS)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        p.carry(magnitude=self.i.p.magnitude, ridge=self.i.p.ridge.as_value())
        high = p.cut(high=self.level(0))
        p.carry(edge=p["ridge"] & Cat(value > high for value in p["magnitude"]))
        parts = [Mux(bit, high.shift_left(n), 0) for n, bit in enumerate(self.low[:-1])]
        parts[0] = Mux(self.low[-1], high.shift_left(LOW_FRACTION), parts[0])  # 1 has no fraction
        (low,) = tree(p, p.cut(part=[parts]))
        low = p.register(low=low[LOW_FRACTION:][:THRESHOLD_BITS])
        weak = Cat(value > low for value in p.drop("magnitude"))
        p.carry(weak=p.drop("ridge") & weak)
        return {}


class Hysteresis(Stage):
    """Makes an edge of every weak pixel that touches one: a step of a pixel along every chain."""

    def __init__(
        self,
        sizing: Sizing,
        state: Mapping[str, ShapeLike] = CHAINS,
        radius: int = 1,
        index: ShapeLike = 0,
    ) -> None:
        super().__init__(sizing, unlinked(state, sizing), radius, Border.CONSTANT, index)

    def look(self, p: Pipeline, rows: list[data.View], *more: Any) -> list[data.View]:
        """Take the window's columns, those of ``more`` too, and put these passengers on ``p``:

        ``edge``, ``beside`` where the 3×3 window has an edge, and ``joined`` for the new edges.
        """
        r, lanes = self.radius, self.lanes
        above, level, below = (row.as_value() for row in rows[r - 1 : r + 2])
        p.carry(edge=level)
        strip, *strips = self.columns(p, data.ArrayLayout(1, lanes)(above | level | below), *more)
        beside = reduce(or_, (strip.as_value()[r + dx :][:lanes] for dx in (-1, 0, 1)))
        weak = p["weak"].as_value() if self.sizing.store else 0
        p.carry(beside=beside, joined=Mux(self.spreading, beside & weak & ~p["edge"], 0))
        return strips

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        self.look(p, self.rows(p))
        p.carry(edge=p["edge"] | p["joined"])
        self.report(p, p["joined"])
        return {}


class LinkingCircuit(Circuit[E]):
    """Base of the circuits that start with hysteresis: in their stages' loop, or in a Linker."""

    @property
    @abstractmethod
    def planes(self) -> Mapping[str, ShapeLike]:
        """The state before the hysteresis."""

    @property
    def state(self) -> Mapping[str, ShapeLike]:
        return unlinked(self.planes, self.sizing)

    def linker(self) -> Linker:
        return Linker(self.planes, self.sizing)


class CannyCircuit(LinkingCircuit[Canny]):
    planes = CHAINS

    @property
    def stages(self) -> int:
        return super().stages if self.sizing.store else 0

    def front_end(self, flow: Flow, pixels: Branch) -> Branch:
        sizing, settings = self.sizing, flow.settings
        planes = ridges(flow, flow.add(filters.Smooth(self.engine.sigma, sizing), pixels))
        recipe = ("magnitude", settings.high, settings.floor, settings.threshold)
        return flow.add(DoubleThreshold(sizing), flow.measure(planes, [recipe]))

    def stage(self) -> Stage:
        return Hysteresis(self.sizing)
