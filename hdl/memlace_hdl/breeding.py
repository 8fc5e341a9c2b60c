"""The genetic operators, as two pipelines on either side of the crossbar."""

from collections.abc import Iterable
from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from memlace_model import breeding
from memlace_model.genetic import RESTART_BITS, Genetic

from .arithmetic import below, select
from .lookup import lookup
from .pipeline import Pipeline, registered
from .xorshift import draws


def chromosome(ga: Genetic) -> data.ArrayLayout:
    return data.ArrayLayout(ga.gene_bits, ga.genes)


def candidate(ga: Genetic) -> data.StructLayout:
    return data.StructLayout({"genes": chromosome(ga), "restart": RESTART_BITS})


def word_line(ga: Genetic) -> data.StructLayout:
    return data.StructLayout({"bank": range(ga.banks), "place": range(ga.population)})


def plans(ga: Genetic) -> data.ArrayLayout:
    """How each island is to breed. A plan stands still until its generation has been evaluated."""
    plan = {"running": 1, "elite": word_line(ga), "restart": RESTART_BITS}
    return data.ArrayLayout(data.StructLayout(plan), ga.islands)


def of_island(each: data.View, bank: Value) -> Any:
    """The element that belongs to the island whose children go to ``bank``."""
    return each[bank[:-1]] if len(each) > 1 else each[0]


def count_children(p: Pipeline, ga: Genetic, population: Value) -> tuple[data.View, Value]:
    """The word line of the child in ``p``'s newest step, and whether it ends its generation."""
    line, last = Signal(word_line(ga)), Signal()
    before_last = registered(p.outer, "before_last", population - 2)
    with p.m.If(p.valid):
        p.m.d.sync += [line.place.eq(line.place + 1), last.eq(line.place == before_last)]
        with p.m.If(last):
            p.m.d.sync += [line.place.eq(0), line.bank.eq(line.bank + 1), last.eq(0)]
    return line, last


class Fold:
    """Makes numbers from 0 to ``most``, which is a setting: those past it lose their top bit.

    A step of a pipeline belongs between ``judge`` and ``finish``.
    """

    def __init__(self, m: Module, most: Value) -> None:
        self.most = registered(m, "most", most)
        self.mask = registered(m, "mask", Cat(self.most[n:].any() for n in range(len(most))))

    def judge(self, values: Iterable[Value]) -> list[list[Value]]:
        masked = [(value & self.mask)[: len(self.mask)] for value in values]
        return [[value, value > self.most] for value in masked]

    def finish(self, judged: Iterable[list[Value]]) -> list[Value]:
        return [Mux(past, value & self.mask >> 1, value) for value, past in judged]


class Selection(wiring.Component):
    """Holds a tournament a clock, and gives the word line of each child's parent.

    It breeds for one bank after another while ``open``, and waits at the bank ``unplanned``.
    ``score`` records the cost of a word line.
    """

    def __init__(self, ga: Genetic, settings: data.Layout) -> None:
        self.ga = ga
        score = data.StructLayout({"line": word_line(ga), "cost": ga.cost_bits})
        super().__init__(
            {
                "settings": In(settings),
                "plans": In(plans(ga)),
                "open": In(1),
                "unplanned": In(range(ga.banks)),
                "score": In(stream.Signature(score, always_ready=True)),
                "o": Out(stream.Signature(word_line(ga))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        ga, settings, p = self.ga, self.settings, Pipeline(Module())
        line, _ = count_children(p, ga, settings.population)
        p.m.d.comb += p.valid.eq(self.open & (line.bank != self.unplanned))
        drawn = draws(p, "selection", breeding.selection_draws(ga.tournament), settings.seed)
        bits = len(line.place)
        p.carry(bank=(line.bank ^ ga.islands)[: len(line.bank)], first=line.place == 0)
        fold = Fold(p.outer, (settings.population - 1)[:bits])
        offsets, place = p.register(offset=fold.judge(drawn.offset), place=line.place)
        sums = p.register(sum=[place + offset for offset in fold.finish(offsets)])
        wrapped = [(total, total - settings.population) for total in sums]
        places = p.register(place=[Mux(less[-1], total, less)[:bits] for total, less in wrapped])

        # Each contestant has its own copy of the costs.
        write = self.score.valid, self.score.p.line, self.score.p.cost
        costs = [
            lookup(p.outer, ga.banks << bits, Cat(p["bank"], place), write=write, enable=p.advance)
            for place in places
        ]
        places = p.register(place=places)
        winner = self._winner(p, *p.register(place=places, cost=costs))
        elite = of_island(self.plans, p["bank"]).elite.as_value()
        parent = Mux(p["first"] & settings.elitism, elite, Cat(p["bank"], winner))
        parent = p.register(parent=parent)
        p.outer.d.comb += p.finish(self.o).eq(parent)
        return p.outer

    @staticmethod
    def _winner(p: Pipeline, places: list[Value], costs: list[Value]) -> Value:
        """Adds two steps. All pairs meet at once, so no cost is both compared and chosen."""
        upsets = [[cost < earlier for earlier in costs[:n]] for n, cost in enumerate(costs)]
        upsets, places = p.register(upset=upsets, place=places)
        wins = [
            Cat(own).all() & ~Cat(later[n] for later in upsets[n + 1 :]).any()
            for n, own in enumerate(upsets)
        ]
        return p.register(winner=select(p, list(zip(wins, places, strict=True))))


class Variation(wiring.Component):
    """Crossover and mutation: makes a child a clock from each parent, 5 clocks later."""

    def __init__(self, ga: Genetic, settings: data.Layout) -> None:
        self.ga = ga
        super().__init__(
            {
                "settings": In(settings),
                "plans": In(plans(ga)),
                "i": In(stream.Signature(chromosome(ga))),
                "o": Out(stream.Signature(candidate(ga))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        ga, settings, p = self.ga, self.settings, Pipeline(Module())
        p.m.d.comb += [p.valid.eq(self.i.valid), self.i.ready.eq(p.advance)]
        line, _ = count_children(p, ga, settings.population)
        fields = breeding.variation_draws(ga.genes, ga.gene_bits)
        drawn = draws(p, "variation", fields, settings.seed)
        running = of_island(self.plans, line.bank).running
        first = line.place == 0
        p.carry(bank=line.bank, fresh=~running, first=first, keep=first & settings.elitism)
        fold = Fold(p.outer, (settings.high - settings.low)[: ga.gene_bits])
        self._prepare_mutation(p, drawn, fold)
        parents = self._crossover(p, drawn)
        p.carry(offset=fold.finish(p["offset"]))
        genes = self._mutation(p, parents)

        limits = [[below(gene, settings.low), below(settings.high, gene)] for gene in genes]
        limits, genes = p.register(limit=limits, gene=[gene[: ga.gene_bits] for gene in genes])
        genes = [
            Mux(under, settings.low, Mux(over, settings.high, gene))
            for gene, (under, over) in zip(genes, limits, strict=True)
        ]
        restart = of_island(self.plans, p["bank"]).restart
        genes, restart = p.register(gene=Cat(genes), restart=restart)
        child = p.finish(self.o)
        p.outer.d.comb += [child.genes.eq(genes), child.restart.eq(restart)]
        return p.outer

    def _prepare_mutation(self, p: Pipeline, drawn: data.View, fold: Fold) -> None:
        settings, masks = self.settings, Array(breeding.step_masks(self.ga.gene_bits))
        p.carry(
            resetting=[draw < settings.reset for draw in drawn.mutate],
            stepping=[~draw < settings.step for draw in drawn.mutate],
            offset=fold.judge(drawn.value),
            size=[v & masks[scale] for v, scale in zip(drawn.value, drawn.scale, strict=True)],
            down=list(drawn.down),
        )

    def _crossover(self, p: Pipeline, drawn: data.View) -> list[Value]:
        """Adds one step, in which each gene is taken from this parent or the one before."""
        mate = Signal.like(self.i.payload, reset_less=True)
        parent = Signal.like(self.i.payload, reset_less=True)
        with p.m.If(p.valid):
            p.m.d.sync += [parent.eq(self.i.payload), mate.eq(parent)]
        first, second = drawn.cut
        crossing, between = p.register(
            crossing=drawn.cross[0] < self.settings.crossover,
            between=[(first < n) ^ (second < n) for n in breeding.cut_bounds(self.ga.genes)],
        )
        # The first child has no child before it.
        crossing &= ~p.drop("first")
        return [Mux(crossing & swap, mate[n], parent[n]) for n, swap in enumerate(between)]

    def _mutation(self, p: Pipeline, genes: list[Value]) -> list[Value]:
        """Adds two steps. A reset and a step share an adder, and may leave the range."""
        fresh, keep = p.drop("fresh"), p.drop("keep")
        terms = []
        choices = (p.drop(name) for name in ("resetting", "stepping", "offset", "size", "down"))
        for gene, resetting, stepping, offset, size, down in zip(genes, *choices, strict=True):
            anew = fresh | resetting & ~keep
            moves = stepping & ~keep & ~anew
            # Down by size + 1 is the complement of size, and up is size with a carry.
            change = Mux(moves, Mux(down, -1, 0) ^ size, Mux(anew, offset, 0))
            change = change[: len(gene) + 1].as_signed()
            terms.append([Mux(anew, self.settings.low, gene), change, moves & ~down])
        bits = self.ga.gene_bits + 2
        sums = [(base + change + carry)[:bits] for base, change, carry in p.register(term=terms)]
        return p.register(gene=[total.as_signed() for total in sums])
