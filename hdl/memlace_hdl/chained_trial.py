"""A fitness unit for short trials, whose candidates follow each other down a chain of stages."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring

from memlace_model.cnn import MAX_TURNS
from memlace_model.gene_map import CHAINED_WORDS, WORDS
from memlace_model.sizing import Sizing
from memlace_model.trial import COST_BITS

from .beats import fires
from .blocks import BlockFeedforward, BlockStep
from .cell_array import CellArray
from .cells import Levels
from .dot_product import square
from .euler_step import feedback
from .fast_fir import block_factors
from .flow import Branch, Flow
from .pipeline import registered
from .streams import Buffer, Skid, forward
from .trial import PairFitness

IN_FLIGHT = 4  # frames
SPARE_BITS = WORDS.fraction - CHAINED_WORDS.fraction  # of each coefficient, which are all 0
RELAYED = ("width", "odd", "zero_flux", "boundary", "shift", "turns")


def _narrowed(coefficients: Any) -> list[Value]:
    return [word.shift_right(SPARE_BITS) for word in coefficients]


def _drive(m: Module, port: data.View, weights: list[Value]) -> None:
    for slots, row in zip(port, block_factors(m, square(weights)), strict=True):
        m.d.comb += [
            slot.eq(registered(m, "factor", f)) for slot, f in zip(slots, row, strict=True)
        ]


class ChainedFitness(PairFitness):
    """Runs timed trials of no more steps than it has stages, a frame for each program.

    A frame takes a clock for each beat, one more for each row of beats, and one more row. Each
    stage hands the frame's weights to the next. Only the coefficients may differ between programs
    that are inside together.

    Nothing stalls the chain, so it has no logic for that: a stencil leaves just the gaps that the
    next one needs, and a frame starts only when there is room for its cost.
    """

    def elaborate(self, platform: Any) -> Module:
        m, size, program = Module(), self.sizing, self.i.p
        kept = "lanes", "stages", "max_width", "max_height"  # the store is only the pair's
        sizing = Sizing.of({name: getattr(size, name) for name in kept})
        array = CellArray(CHAINED_WORDS, sizing, fewest_turns=MAX_TURNS, rows=size.rows)
        flow, replay = Flow(m, sizing, self.settings(m)), Signal()
        pixels, error = self.keep_pair(flow, array, replay)
        m.submodules.feedforward = front = BlockFeedforward(array)
        flow.add(levels := Levels(array), pixels)
        forward(m, levels.o, front.i)
        m.d.comb += front.z.eq(*_narrowed([program.z]))
        _drive(m, front.factors, _narrowed(program.b))

        stages = [BlockStep(array) for _ in range(sizing.stages)]
        _drive(m, stages[0].factors, feedback(m, _narrowed(program.a), program.shift, array.words))
        self._relay(m, flow.settings, [front, *stages])
        limit = program.limit
        enabled = registered(m, "enabled", Cat(limit > n for n in range(len(stages))))
        for n, (before, stage) in enumerate(zip([front, *stages], stages, strict=False)):
            m.submodules[f"iteration{n}"] = stage  # a floorplan lays the parts out by name
            self._pass(m, before, stage.i)
            enabled = registered(m, "enabled", enabled)
            m.d.comb += stage.enabled.eq(enabled[n])
            if n:
                m.d.comb += stage.factors.eq(before.held)
        self._pass(m, stages[-1], error.cells)
        m.d.sync += self.working.eq(stages[-1].o.valid)

        self._launch(m, pixels, replay, stages[:2][-1].loading)
        # Each holds one cost. With these in turn, neither valid nor ready has far to go.
        costs = [part(COST_BITS) for part in (Skid, Buffer) * (IN_FLIGHT // 2)]
        m.submodules += costs
        m.d.comb += [costs[0].i.valid.eq(error.done), costs[0].i.payload.eq(error.total)]
        for buffer, sink in zip(costs, [*(cost.i for cost in costs[1:]), self.o], strict=True):
            forward(m, buffer.o, sink)
        return m

    @staticmethod
    def _relay(m: Module, settings: data.View, parts: list[wiring.Component]) -> None:
        """Hand the settings from part to part, a clock each, since they span the chip."""
        for name in RELAYED:
            value = settings[name]
            for part in parts:
                value = registered(m, name, value)
                if name in part.signature.members:
                    m.d.comb += getattr(part, name).eq(value)

    @staticmethod
    def _pass(m: Module, source: wiring.Component, sink: Any) -> None:
        m.d.comb += [sink.valid.eq(source.o.valid), sink.p.eq(source.o.p), source.o.ready.eq(1)]

    def _launch(self, m: Module, pixels: Branch, replay: Signal, loaded: Value) -> None:
        """Start a frame for each program, and take the program once it is ``loaded``.

        That is late enough for no frame's weights to catch up with those of the one before.
        """
        inside, playing = Signal(range(IN_FLIGHT + 1)), Signal()
        room = registered(m, "room", inside < IN_FLIGHT)
        m.d.sync += inside.eq(inside + replay - fires(self.o))
        m.d.sync += [replay.eq(0), self.i.ready.eq(loaded)]
        with m.If(pixels.valid & pixels.ready & pixels.fields["frame_end"]):
            m.d.sync += playing.eq(0)
        with m.FSM():
            with m.State("idle"), m.If(self.i.valid & room & ~playing):
                m.d.sync += [replay.eq(1), playing.eq(1)]
                m.next = "load"
            with m.State("load"), m.If(self.i.ready):
                m.next = "idle"
