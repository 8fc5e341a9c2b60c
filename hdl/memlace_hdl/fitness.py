"""Fitness units: what a genetic algorithm's chromosomes cost."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Module, Mux, ShapeLike, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from memlace_model.genetic import Genetic
from memlace_model.problems import ROSENBROCK_BITS, VALLEY_WEIGHT, rosenbrock_fractions

from .arithmetic import saturate, size, tree
from .breeding import candidate
from .lookup import lookup
from .pipeline import Pipeline


class FitnessUnit(wiring.Component):
    """Gives on ``o`` the cost of each candidate of ``i``, in order. It may take any time.

    It is reset when a run starts. It must not wait for a later candidate before it answers.
    If ``registers`` names any, they arrive on ``settings``, each with a pulse on ``written``.
    """

    def __init__(self, ga: Genetic) -> None:
        self.ga, registers = ga, self.registers(ga)
        super().__init__(
            {
                "i": In(stream.Signature(candidate(ga))),
                "o": Out(stream.Signature(ga.cost_bits)),
                "settings": In(data.StructLayout(registers)),
                "written": In(data.StructLayout(dict.fromkeys(registers, 1))),
            }
        )

    @classmethod
    def registers(cls, ga: Genetic) -> dict[str, ShapeLike]:
        return {}


class PipelinedUnit(FitnessUnit):
    """Base of units that take a candidate every clock."""

    def cost(self, p: Pipeline, genes: list[Value]) -> Value:
        """Add steps to ``p``, and return the cost."""
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        p = Pipeline(Module())
        p.m.d.comb += [p.valid.eq(self.i.valid), self.i.ready.eq(p.advance)]
        cost = self.cost(p, p.register(gene=list(self.i.p.genes)))
        p.outer.d.comb += p.finish(self.o).eq(cost)
        return p.outer


class TableUnit(PipelinedUnit):
    """The sum of one table's entry for each gene. Writing ``entries`` loads one value's entries."""

    @classmethod
    def registers(cls, ga: Genetic) -> dict[str, ShapeLike]:
        terms = data.ArrayLayout(ga.cost_bits, ga.genes)
        return {"entries": data.StructLayout({"terms": terms, "value": ga.gene_bits})}

    def cost(self, p: Pipeline, genes: list[Value]) -> Value:
        entries, depth = self.settings.entries, 1 << self.ga.gene_bits
        writes = [(self.written.entries, entries.value, term) for term in entries.terms]
        terms = [
            lookup(p.outer, depth, gene, write=write, enable=p.advance)
            for gene, write in zip(genes, writes, strict=True)
        ]
        p.register()
        return tree(p, [p.register(term=terms)])[0]


def squares(p: Pipeline, values: Sequence[Value]) -> list[Value]:
    """Square unsigned values of one width, with each cross product taken once and doubled."""

    def row(value: Value, n: int) -> Value:
        return Mux(value[n], Cat(1, 0, value[n + 1 :]), 0).shift_left(2 * n)

    rows = [[row(value, n) for n in range(len(value))] for value in values]
    return [total[: 2 * len(values[0])] for total in tree(p, rows)]


class RosenbrockUnit(PipelinedUnit):
    """Rosenbrock's function, as in the model's Rosenbrock. It needs no multiplier."""

    def cost(self, p: Pipeline, genes: list[Value]) -> Value:
        fraction, half = rosenbrock_fractions(self.ga)
        one, bits = 1 << fraction, half + ROSENBROCK_BITS // 2
        distances = [size(gene - 3 * one).shift_left(half)[fraction:] for gene in genes[:-1]]
        p.carry(distance=distances, y=[gene - 2 * one for gene in genes[1:]])
        x2 = squares(p, p.register(x=[size(gene - 2 * one) for gene in genes[:-1]]))
        gaps = p.register(
            gap=[y.shift_left(fraction) - x for y, x in zip(p.drop("y"), x2, strict=True)]
        )
        gaps = p.register(size=[size(gap) for gap in gaps])
        shifts = [n for n in range(VALLEY_WEIGHT.bit_length()) if VALLEY_WEIGHT >> n & 1]
        valleys = tree(p, [[gap.shift_left(n + half) for n in shifts] for gap in gaps])
        roots = [valley[2 * fraction :] for valley in valleys] + p.drop("distance")
        (total,) = tree(p, [squares(p, p.register(root=[saturate(root, bits) for root in roots]))])
        return p.register(cost=saturate(total, self.ga.cost_bits))


UNITS: Mapping[str, type[FitnessUnit]] = {"table": TableUnit, "rosenbrock": RosenbrockUnit}
