"""The genetic algorithm's bookkeeping: the best so far, restarts, migration and the stop rule."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from memlace_model.genetic import RESTART_BITS, Genetic

from .breeding import chromosome, count_children, of_island, plans, word_line
from .pipeline import Pipeline, registered

EVALUATION_BITS = 32


def scored(ga: Genetic) -> dict[str, Any]:
    return {"genes": chromosome(ga), "cost": ga.cost_bits, "restart": RESTART_BITS}


def counted(ga: Genetic) -> data.StructLayout:
    """A child, and the ``least`` cost in its generation so far, which word line ``best`` holds."""
    lines = {"line": word_line(ga), "best": word_line(ga)}
    return data.StructLayout(scored(ga) | lines | {"least": ga.cost_bits, "last": 1})


class Census(wiring.Component):
    """Gives each child with its cost a word line, and keeps the ``best`` of the run."""

    def __init__(self, ga: Genetic, settings: data.Layout) -> None:
        self.ga = ga
        child = data.StructLayout({"genes": chromosome(ga), "cost": ga.cost_bits})
        super().__init__(
            {
                "settings": In(settings),
                "plans": In(plans(ga)),
                "i": In(stream.Signature(child)),
                "o": Out(stream.Signature(counted(ga))),
                "best": Out(data.StructLayout(scored(ga))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        ga, p = self.ga, Pipeline(Module())
        m = p.m
        m.d.comb += [p.valid.eq(self.i.valid), self.i.ready.eq(p.advance)]
        line, last = count_children(p, ga, self.settings.population)
        p.carry(genes=self.i.p.genes, cost=self.i.p.cost, line=line, last=last)
        first = p.register(first=line.place == 0)

        least = Signal(ga.cost_bits, reset_less=True)
        best, begun = Signal(word_line(ga), reset_less=True), Signal()
        with m.If(p.valid & (first | (p["cost"] < least))):
            m.d.sync += [least.eq(p["cost"]), best.eq(p["line"])]
        record = p.valid & (~begun | (p["cost"] < self.best.cost))
        with m.If(record):
            m.d.sync += [self.best.cost.eq(p["cost"]), begun.eq(1)]
        p.carry(restart=of_island(self.plans, p["line"].bank).restart)
        with m.If(p.register(record=record)):
            m.d.sync += [self.best.genes.eq(p["genes"]), self.best.restart.eq(p["restart"])]

        child = p.finish(self.o)
        for name, value in (p.passengers | {"least": least, "best": best}).items():
            p.outer.d.comb += child[name].eq(value)
        return p.outer


class Planner(wiring.Component):
    """Hears of each generation's ``end``, and plans the island's next unless the run is to stop.

    Ends must be two clocks apart or more. ``finished`` is high once no generation is under way.
    """

    def __init__(self, ga: Genetic, settings: data.Layout) -> None:
        self.ga = ga
        first = [{"restart": n} for n in range(ga.islands)]
        end = data.StructLayout({"best": word_line(ga), "least": ga.cost_bits})
        super().__init__(
            {
                "settings": In(settings),
                "end": In(stream.Signature(end, always_ready=True)),
                "plans": Out(plans(ga), init=first),
                "unplanned": Out(range(ga.banks), init=ga.islands),
                "evaluations": Out(EVALUATION_BITS),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, ga, settings = Module(), self.ga, self.settings
        # The two steps below share the registers of one end, which stand for two clocks.
        judging, planning = Signal(), Signal()
        m.d.sync += [judging.eq(self.end.valid), planning.eq(judging)]
        end, neighbour = (Signal.like(self.end.payload, reset_less=True) for _ in range(2))
        has_neighbour, begun, solved_before = Signal(), Signal(), Signal()
        with m.If(self.end.valid):
            m.d.sync += [end.eq(self.end.payload), neighbour.eq(end)]
            m.d.sync += [begun.eq(1), has_neighbour.eq(begun)]

        # The island whose turn it is heads a ring. Counts leave out the generation that is ending.
        counts = {"stale": "patience", "unmixed": "migration", "spent": "lifetime"}
        bits = {name: len(settings[limit]) for name, limit in counts.items()}
        history = data.StructLayout(bits | {"record": ga.cost_bits, "running": 1})
        ring = [Signal(history, name=f"island{n}") for n in range(ga.islands)]
        island, after = ring[0], Signal(history)

        def reached(name: str, by: Value | int) -> Value:
            limit = settings[counts[name]]
            nearly = registered(m, "nearly", limit - by)
            return registered(m, "used", limit.any()) & (island[name] >= nearly)

        gained = registered(m, "gained", ~island.running | (end.least < island.record))
        tired = registered(m, "tired", reached("stale", 1))
        old = registered(m, "old", reached("spent", settings.population))
        mixing = registered(m, "mixing", reached("unmixed", 1))
        behind = registered(m, "behind", has_neighbour & (neighbour.least < end.least))
        solved = solved_before | planning & registered(m, "met", end.least <= settings.target)
        m.d.sync += solved_before.eq(solved)

        restarts = old | tired & ~gained
        m.d.comb += after.record.eq(Mux(gained, end.least, island.record))
        with m.If(~restarts):
            m.d.comb += [
                after.running.eq(1),
                after.stale.eq(Mux(gained, 0, island.stale + 1)),
                after.unmixed.eq(Mux(mixing, 0, island.unmixed + 1)),
                after.spent.eq(island.spent + settings.population),
            ]
        migrates = mixing & behind & (ga.islands > 1)
        with m.If(planning):
            m.d.sync += Cat(ring).eq(Cat(*ring[1:], after))
            for n, plan in enumerate(self.plans):
                with m.If(end.best.bank[:-1] == n):
                    m.d.sync += [
                        plan.running.eq(~restarts),
                        plan.elite.eq(Mux(migrates, neighbour.best, end.best)),
                    ]
                    with m.If(restarts):
                        m.d.sync += plan.restart.eq(plan.restart + ga.islands)
        self._stop_rule(m, planning, solved, end.best.bank)
        return m

    def _stop_rule(self, m: Module, planning: Value, solved: Value, bank: Value) -> None:
        """``evaluations`` counts the generations that are planned, and all of those are run."""
        population, counting = self.settings.population, Signal()
        affordable = registered(m, "affordable", self.evaluations < self.settings.budget)
        with m.If(~counting):
            m.d.sync += [counting.eq(1), self.evaluations.eq(population * self.ga.islands)]
        with m.Elif(planning & affordable & ~solved):
            m.d.sync += [
                self.evaluations.eq(self.evaluations + population),
                self.unplanned.eq(self.unplanned + 1),
            ]
        with m.Elif(planning & ((bank + 1)[: len(bank)] == self.unplanned)):
            m.d.sync += self.finished.eq(1)
