"""The learning core: the genetic algorithm, the gene map and the cell array in one loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, Signal
from amaranth.lib import data, wiring

from memlace_model.learning import GENETIC, Learning, LearningSizing
from memlace_model.plan import MAX_TRIALS
from memlace_model.trial import COST_BITS

from .beats import fires, height_shape, width_shape
from .chained_trial import ChainedFitness
from .design import Core, Design
from .flow import Flow
from .gene_map import GeneMap, TieEntry, TrialEntry
from .genetic import GeneticAlgorithm, setting_shapes, status_shapes
from .image_core import CYCLE_BITS
from .packing import Unpack
from .registers import RegisterMap, Registers
from .streams import Skid, forward
from .trial import CellFitness, pair_beat

# A word of the output: the least cost of a generation, unless the search is ``done``.
Record = data.StructLayout({"done": 1, "least": COST_BITS})


@dataclass(frozen=True)
class LearningDesign(Design):
    """The learning core at a given size. Every parameter of a search is a register or a table."""

    learning: Learning
    sizing: LearningSizing

    @property
    def name(self) -> str:
        return "learn"

    @property
    def identity(self) -> dict[str, Any]:
        return self.sizing.build_values()

    @property
    def word_bytes(self) -> int:
        beat = pair_beat(self.sizing).plane_bits
        return -(-Record.size // beat) * beat // 8

    @cached_property
    def registers(self) -> RegisterMap:
        settings = {
            "start": 1,  # writing this abandons any search, and awaits a pair
            "width": width_shape(self.sizing),
            "height": height_shape(self.sizing),  # in beats, which may hold two rows
            "odd": 1,  # the last beats hold only one of their two rows
            "trials": range(MAX_TRIALS + 1),
            "trial": TrialEntry,  # writing this, or the next, stores it in its table
            "tie": TieEntry,
            **setting_shapes(GENETIC),
        }
        return RegisterMap(settings, status_shapes(GENETIC) | {"cycles": CYCLE_BITS})

    def core(self) -> Core:
        return LearningCore(self)


class LearningCore(Core):
    """After ``start``, takes a packed pair and searches. Answers each later word with a Record."""

    def __init__(self, design: LearningDesign) -> None:
        self.design = design
        super().__init__(design.word_bytes)

    def elaborate(self, platform: Any) -> Module:
        outer, m, sizing = Module(), Module(), self.design.sizing
        outer.submodules.registers = registers = Registers(self.design.registers)
        wiring.connect(outer, wiring.flipped(self.bus), registers.bus)
        settings, status = registers.settings, registers.status
        # The search fills a chip, so its reset is a flip-flop with no logic after it.
        clear = Signal(init=1)
        outer.domains.search = domain = ClockDomain(local=True)
        outer.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(clear)]
        outer.d.sync += clear.eq(registers.written.start)
        outer.submodules.search = DomainRenamer("search")(m)
        start = registers.written.start | clear

        flow = Flow(m, sizing, settings)
        flow.place(unpack := Unpack(pair_beat(sizing), len(self.i.payload), sizing))
        flow.place(fitness := (ChainedFitness if sizing.chained else CellFitness)(sizing))
        m.submodules.ga = ga = GeneticAlgorithm(GENETIC)
        flow.place(outlet := Skid(Record))
        m.submodules.gene_map = gene_map = GeneMap()
        m.d.comb += gene_map.trials.eq(settings.trials)
        for name in ("trial", "tie"):
            entries = getattr(gene_map, name)
            m.d.comb += [entries.valid.eq(registers.written[name]), entries.p.eq(settings[name])]
        m.d.comb += [ga.settings[name].eq(settings[name]) for name, _ in ga.settings.shape()]
        m.d.comb += [status[name].eq(ga.status[name]) for name, _ in ga.status.shape()]
        forward(m, unpack.o, fitness.pair)
        forward(m, ga.candidates, gene_map.i)
        forward(m, gene_map.o, fitness.i)
        forward(m, fitness.o, ga.costs)
        with m.If(~clear):
            forward(m, outlet.o, self.o)
        m.d.sync += [self.working.eq(fitness.working), status.cycles.eq(status.cycles + ga.busy)]

        child, record = ga.evaluated, outlet.i
        last_beat = unpack.o.valid & unpack.o.p.frame_end
        m.d.comb += [record.p.done.eq(~ga.busy), record.p.least.eq(child.p.least)]
        m.d.comb += child.ready.eq(~child.p.last)
        m.d.sync += ga.start.eq(0)
        with m.FSM():
            with m.State("wake"):  # the row's shape follows the width by a clock
                m.next = "load"
            with m.State("load"):
                with m.If(~last_beat & ~start):
                    forward(m, self.i, unpack.i)
                with m.If(last_beat & unpack.o.ready):
                    m.next = "launch"
            with m.State("launch"):
                m.d.sync += ga.start.eq(1)
                m.next = "search"
            with m.State("search"):
                m.d.comb += self.i.ready.eq(~start)
                with m.If(self.i.valid):
                    m.next = "answer"
            with m.State("answer"):
                m.d.comb += record.valid.eq(~ga.busy | child.valid & child.p.last)
                with m.If(fires(record)):
                    m.d.comb += child.ready.eq(1)
                    m.next = "search"
        return outer
