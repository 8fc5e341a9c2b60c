"""The programmable map from a chromosome to the registers of the cell array."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from memlace_model.gene_map import COEFFICIENTS, GENE_ZERO, GENES, WORDS
from memlace_model.learning import GENETIC
from memlace_model.plan import MAX_TRIALS
from memlace_model.trial import FRACTIONS, STEP_BITS

from .breeding import candidate
from .cell_array import setting_shapes
from .pipeline import Pipeline, registered

COEFFICIENT = signed(WORDS.coefficient_bits)
_FIXED = {k: shape for k, shape in setting_shapes(WORDS).items() if k not in ("a", "b", "z")}

# The model's Tie and Trial, and all that one evaluation needs.
Tie = data.StructLayout({"gene": range(GENES), "sign": signed(2), "fixed": COEFFICIENT})
Trial = data.StructLayout(
    _FIXED | {"limit": STEP_BITS, "timed": 1, "fraction": range(FRACTIONS.stop)}
)
Program = data.StructLayout(setting_shapes(WORDS) | {"limit": STEP_BITS, "timed": 1})

TieEntry = data.StructLayout({"tie": Tie, "place": range(COEFFICIENTS), "index": range(MAX_TRIALS)})
TrialEntry = data.StructLayout({"trial": Trial, "index": range(MAX_TRIALS)})


class GeneMap(wiring.Component):
    """Makes each candidate of ``i`` a program on ``o``, in about 25 clocks.

    Restart n uses trial n modulo ``trials``. An entry of either table is stored while its stream
    is valid. ``o``'s payload stands still until it is taken, so it can drive the cell array.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(candidate(GENETIC))),
                "o": Out(stream.Signature(Program)),
                "trials": In(range(MAX_TRIALS + 1)),
                "tie": In(stream.Signature(TieEntry, always_ready=True)),
                "trial": In(stream.Signature(TrialEntry, always_ready=True)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        index, place = Signal(range(MAX_TRIALS)), Signal(range(COEFFICIENTS))
        # The genetic algorithm may lie far away, so only flip-flops face it.
        waiting, given = Signal(), registered(m, "given", self.i.payload)
        m.d.sync += [waiting.eq(self.i.valid & ~self.i.ready), self.i.ready.eq(0)]
        restart = Signal.like(given.restart)
        trial = self._table(m, self.trial, Trial, index)
        tie = self._table(m, self.tie, Tie, Cat(place, index))
        m.d.comb += [self.o.p[name].eq(trial[name]) for name in (*_FIXED, "limit", "timed")]

        p = Pipeline(m)
        m.submodules.steps = p.m  # nothing can stall it
        reading = p.valid
        p.carry(last=place == COEFFICIENTS - 1)
        p.register()
        p.register()
        p.carry(sign=tie.sign, fixed=tie.fixed)
        chosen = p.register(chosen=tie.gene)
        gene = p.register(gene=(given.genes[chosen] ^ GENE_ZERO).as_signed())
        gene = p.register(weighed=Mux(p["sign"][0], Mux(p["sign"][1], -gene, gene), 0))
        gene = p.register(scaled=gene.shift_left(WORDS.fraction) >> trial.fraction)
        word = gene + p["fixed"]
        words = Cat(self.o.p.a, self.o.p.b, self.o.p.z)
        with m.If(p.valid):
            m.d.sync += words.eq(Cat(words[COEFFICIENT.width :], word))

        with m.FSM():
            with m.State("idle"), m.If(waiting):
                m.d.sync += [restart.eq(given.restart), place.eq(0)]
                with m.If(given.restart != restart):
                    wraps = (index + 1 == self.trials) | (given.restart == 0)
                    m.d.sync += index.eq(Mux(wraps, 0, index + 1))
                m.next = "read"
            with m.State("read"):
                m.d.comb += reading.eq(1)
                m.d.sync += place.eq(place + 1)
                with m.If(place == COEFFICIENTS - 1):
                    m.next = "drain"
            with m.State("drain"), m.If(p.valid & p["last"]):
                m.d.sync += self.i.ready.eq(1)
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "idle"
        return m

    @staticmethod
    def _table(m: Module, entries: stream.Interface, row: data.Layout, address: Any) -> data.View:
        """The row at ``address``, two clocks later. An entry is a row, and then its address."""
        rows = memory.Memory(
            shape=row.size, depth=1 << len(address), init=[], attrs={"no_rw_check": 1}
        )
        m.submodules += rows
        write, read = rows.write_port(), rows.read_port()
        found = Signal(row, reset_less=True)
        m.d.comb += [
            write.en.eq(entries.valid),
            Cat(write.data, write.addr).eq(entries.payload),
            read.addr.eq(address),
        ]
        m.d.sync += found.eq(read.data)
        return found
