"""Beats to words and back. A word holds as many whole beats as fit, the first in its low bits."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from memlace_model.sizing import Sizing

from .beats import Beat, RowShape, fires, height_shape, tally, width_shape
from .pipeline import Pipeline, registered


def word_layout(bits: int) -> data.StructLayout:
    return data.StructLayout({"data": bits, "last": 1})


class Pack(wiring.Component):
    """Gathers beats into words, at a beat a clock. A frame's ``last`` word is padded with zeros."""

    def __init__(self, beat: Beat, word_bits: int) -> None:
        self.beat, self.count = beat, word_bits // beat.plane_bits
        word = stream.Signature(word_layout(word_bits))
        super().__init__({"i": In(stream.Signature(beat)), "o": Out(word)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = self.beat.plane_bits
        slot, word = Signal(self.count, init=1), Signal(self.count * bits, reset_less=True)
        m.d.comb += [self.i.ready.eq(self.o.ready | ~self.o.valid), self.o.p.data.eq(word)]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(fires(self.i)):
            full = slot[-1] | self.i.p.frame_end
            m.d.sync += [
                self.o.valid.eq(full),
                self.o.p.last.eq(self.i.p.frame_end),
                slot.eq(Mux(full, 1, slot << 1)),
            ]
        # A slot takes whatever is offered until a beat moves it on, so ``valid`` has few loads.
        for n in range(self.count):
            with m.If(self.i.ready & (slot[n] | slot[0])):
                beat = Mux(slot[n], self.i.p.as_value()[:bits], 0)
                m.d.sync += word.word_select(n, bits).eq(beat)
        return m


class Unpack(wiring.Component):
    """Cuts words into the beats of ``width`` × ``height`` frames, one a clock, less padding."""

    def __init__(self, beat: Beat, word_bits: int, sizing: Sizing) -> None:
        self.beat, self.count, self.sizing = beat, word_bits // beat.plane_bits, sizing
        super().__init__(
            {
                "i": In(stream.Signature(word_bits)),
                "o": Out(stream.Signature(beat)),
                "width": In(width_shape(sizing)),
                "height": In(height_shape(sizing)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        p = Pipeline(Module(), self.sizing.compact)
        m, p.valid = p.m, self.i.valid
        _, row_end = RowShape(p.outer, self.sizing, self.width).count(m, p.valid)
        thin = registered(p.outer, "thin", self.height == 1)
        _, last_row = tally(m, p.valid & row_end, self.height, thin, start=1)
        frame_end = row_end & last_row
        slot = Signal(range(self.count))
        spent = (slot == self.count - 1) | frame_end
        with m.If(p.valid):
            m.d.sync += slot.eq(Mux(spent, 0, slot + 1))
        m.d.comb += self.i.ready.eq(p.advance & spent)
        planes = self.i.payload.word_select(slot, self.beat.plane_bits)
        beat = p.register(beat=Cat(planes, row_end, frame_end))
        p.outer.d.comb += p.finish(self.o).eq(beat)
        return p.outer
