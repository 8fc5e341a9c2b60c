"""Colonies: genetic algorithms side by side, each with its own fitness unit, that race."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from memlace_model.genetic import Genetic
from memlace_model.optimizer import colony_seed

from .beats import fires
from .census import counted
from .fitness import FitnessUnit
from .genetic import GeneticAlgorithm, setting_shapes, status_shapes
from .pipeline import registered
from .streams import forward


def result_shapes(ga: Genetic) -> dict[str, Any]:
    """The winning colony's solution, and its number."""
    return status_shapes(ga) | {"colony": range(ga.colonies)}


def _lately(m: Module, event: Value, clocks: int) -> Value:
    """Whether ``event`` was high in the last so many clocks."""
    left, lately = Signal(range(clocks), reset_less=True), Signal()
    m.d.sync += [left.eq(Mux(event, clocks - 1, left - 1)), lately.eq(event | lately & left.any())]
    return lately


class Colonies(wiring.Component):
    """Like a GeneticAlgorithm joined to its unit, but ``status`` is that of the winning colony.

    ``orders`` holds the ``start`` pulse and everyone's settings. Only the first colony's children
    are ``evaluated``, and while it runs ``alone`` no other can win.

    Orders go down a chain of registers and results are compared along another, so that no path
    joins two colonies. They need not keep step: the first to finish cuts the budget of the others
    to just more than it spent, which cannot stop one that would have won.
    """

    def __init__(
        self,
        ga: Genetic,
        unit: Callable[[Genetic], FitnessUnit],
        crossbar: wiring.Component | None = None,
    ) -> None:
        self.ga, self.crossbar = ga, crossbar
        self.units = [unit(ga) for _ in range(ga.colonies)]
        orders = {
            "start": 1,
            "alone": 1,
            "settings": data.StructLayout(setting_shapes(ga)),
            "unit": self.units[0].settings.shape(),
            "written": self.units[0].written.shape(),
        }
        super().__init__(
            {
                "orders": In(data.StructLayout(orders)),
                "busy": Out(1),
                "working": Out(1),
                "evaluated": Out(stream.Signature(counted(ga))),
                "status": Out(data.StructLayout(result_shapes(ga))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.sync += self.working.eq(0)
        if self.ga.colonies == 1:
            only = self._colony(m, 0, self.orders)
            m.d.comb += [self.busy.eq(only.busy), self.status.eq(only.status)]
            return m

        head = orders = Signal(self.orders.shape(), reset_less=True)
        m.d.sync += head.eq(self.orders)
        entries, idle = [], Const(1)
        for n in range(self.ga.colonies):
            colony = self._colony(m, n, orders)
            entries.append(self._entry(m, n, orders, colony))
            idle, before = Signal(init=1), idle
            m.d.sync += idle.eq(before & ~colony.busy)
            orders = registered(m, "orders", orders)
        best = reduce(partial(self._better, m), entries)
        m.d.comb += self.status.eq(best.result)

        # Both chains have settled this long after any change.
        settling = 5 * self.ga.colonies
        m.d.comb += self.busy.eq(_lately(m, self.orders.start | ~idle, settling))
        fresh, spent = ~_lately(m, self.orders.start, settling), best.result.evaluations
        cheap = fresh & best.done & best.solved & (spent < self.orders.settings.budget)
        with m.If(registered(m, "cheap", cheap)):
            m.d.sync += head.settings.budget.eq(registered(m, "cutoff", spent + 1))
        return m

    def _entry(self, m: Module, n: int, orders: data.View, colony: GeneticAlgorithm) -> data.View:
        entry = Signal(data.StructLayout({"result": self.status.shape(), "solved": 1, "done": 1}))
        m.d.comb += [entry.result.eq(colony.status), entry.result.colony.eq(n)]
        m.d.sync += [
            entry.solved.eq(colony.status.cost <= orders.settings.target),
            entry.done.eq(~colony.busy & ~(orders.alone & (n > 0))),
        ]
        return entry

    @staticmethod
    def _better(m: Module, first: data.View, second: data.View) -> data.View:
        """The entry that was solved sooner or, failing that, costs less. The first wins a tie."""
        ranks: list[Value] = [
            Cat(Mux(e.solved, e.result.evaluations, e.result.cost), ~e.solved, ~e.done)
            for e in (first, second)
        ]
        ranks = registered(m, "rank", ranks)
        later = registered(m, "later", ranks[1] < ranks[0])
        return registered(m, "best", first.shape()(Mux(later, second, first)))

    def _colony(self, m: Module, n: int, orders: data.View) -> GeneticAlgorithm:
        ga, unit = GeneticAlgorithm(self.ga, self.crossbar), self.units[n]
        m.submodules[f"ga{n}"], m.submodules[f"unit{n}"] = ga, ResetInserter(orders.start)(unit)
        m.d.comb += [
            ga.start.eq(orders.start),
            ga.settings.eq(orders.settings),
            ga.settings.seed.eq(colony_seed(orders.settings.seed, n)),
            unit.settings.eq(orders.unit),
            unit.written.eq(orders.written),
        ]
        forward(m, ga.candidates, unit.i)
        forward(m, unit.o, ga.costs)
        with m.If(registered(m, "scored", fires(ga.costs))):
            m.d.sync += self.working.eq(1)
        if n:
            m.d.comb += ga.evaluated.ready.eq(1)
        else:
            forward(m, ga.evaluated, self.evaluated)
        return ga
