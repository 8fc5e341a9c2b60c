"""Complete hysteresis for a core with no loop: a frame goes in, is swept, and comes out."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, ShapeLike, Signal, Value
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from memlace_model.sizing import Sizing

from .beats import Beat, RowShape, fires, tally, width_shape
from .packing import Pack
from .pipeline import Pipeline, registered
from .ram import Ram
from .sweeper import READ_CLOCKS, ROW_WORDS, Sweeper

WIDEST_SPAN = 128  # pixels; a carry crosses all of a word in one clock
OUTBOX_BEATS = 17
NEAR_BITS = 2  # of a beat's place in its word: they choose among beats that are stored together


def unlinked(planes: Mapping[str, ShapeLike], sizing: Sizing) -> dict[str, ShapeLike]:
    """The planes that the stages need. Only in a loop do they take part in the hysteresis."""
    return {name: shape for name, shape in planes.items() if sizing.store or name != "weak"}


def _narrow(choices: list[Value], index: Value) -> list[Value]:
    """The choices that remain once the low bits of their ``index`` are known."""
    for bit in index:
        pairs = (choices[n : n + 2] for n in range(0, len(choices), 2))
        choices = [Mux(bit, pair[-1], pair[0]) for pair in pairs]
    return choices


class Linker(wiring.Component):
    """Makes an ``edge`` of every ``weak`` pixel that a chain joins to one. Other planes pass.

    It holds one frame of ``max_width`` × ``max_height``, in words of many beats. The next frame
    comes in while this one leaves, each at a beat a clock, and both wait while it is ``working``.
    """

    def __init__(self, planes: Mapping[str, ShapeLike], sizing: Sizing) -> None:
        self.sizing, self.beat = sizing, Beat(sizing.lanes, planes)
        words = max(ROW_WORDS, 1 << ceil_log2(-(-sizing.max_width // WIDEST_SPAN)))
        self.slots = -(-sizing.beats(sizing.max_width) // words)  # the beats in a word
        self.address = data.StructLayout({"word": range(words), "row": range(sizing.max_height)})
        self.depth = words * sizing.max_height
        super().__init__(
            {
                "i": In(stream.Signature(self.beat)),
                "o": Out(stream.Signature(Beat(sizing.lanes, unlinked(planes, sizing)))),
                "width": In(width_shape(sizing)),
                "working": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        outer, m = Module(), Module()
        step = Signal()  # always high, unless a memory takes several clocks
        outer.submodules.stepped = EnableInserter(step)(m)
        m.submodules.sweeper = sweeper = Sweeper(self.slots * self.sizing.lanes, self.address)
        shape = RowShape(outer, self.sizing, self.width)
        full, emitting, emitted = Signal(), Signal(), Signal(self.address)

        filled, arrived, planes = self._fill(m, shape, step, full, emitting, emitted.row)
        writes = {name: (arrived, filled, plane) for name, plane in planes.items()}
        swept = sweeper.write, sweeper.write_address, sweeper.write_edge
        writes["edge"] = tuple(
            Mux(sweeper.write, ours, theirs)
            for ours, theirs in zip(swept, writes["edge"], strict=True)
        )
        read = registered(m, "read", Mux(emitting, emitted, sweeper.read))
        stored, readies = {}, []
        for name, write in writes.items():
            outer.submodules[name] = ram = Ram(len(planes[name]), self.depth)
            outer.d.comb += [ram.step.eq(step), ram.read_address.eq(read)]
            for port, value in zip(
                (ram.write, ram.write_address, ram.write_data), write, strict=True
            ):
                outer.d.comb += port.eq(registered(m, f"write_{name}", Value.cast(value)))
            stored[name] = registered(m, f"stored_{name}", ram.read_data)
            readies.append(ram.ready)
        outer.d.comb += step.eq(Cat(readies).all())
        m.d.comb += [sweeper.edge.eq(stored["edge"]), sweeper.weak.eq(stored["weak"])]
        self._emit(outer, m, shape, step, emitting, emitted, sweeper.last.row, stored)

        m.d.comb += self.working.eq(sweeper.busy)
        newest = Signal(self.address)
        with m.If(arrived):
            m.d.sync += newest.eq(filled)
        with m.FSM():
            with m.State("fill"), m.If(full):
                m.next = "settle"
            with m.State("settle"):  # the last word is still on its way
                m.next = "start"
            with m.State("start"):
                m.d.comb += sweeper.start.eq(1)
                m.d.sync += [sweeper.last.eq(newest), emitted.eq(0)]
                m.next = "sweep"
            with m.State("sweep"), m.If(~sweeper.busy):
                m.d.sync += [full.eq(0), emitting.eq(1)]
                m.next = "emit"
            with m.State("emit"), m.If(~emitting):
                m.next = "fill"
        return outer

    def _fill(
        self, m: Module, shape: RowShape, step: Value, full: Signal, emitting: Value, leaving: Value
    ) -> tuple[Value, Value, dict[str, Value]]:
        """Take rows, behind the one that is ``leaving``. Returns address, strobe and planes."""
        beat, source = self.beat, self.i.p
        m.submodules.pack = pack = Pack(beat, self.slots * beat.plane_bits)
        row, word, open_ = Signal.like(leaving), Signal(self.address["word"].shape), Signal()
        m.d.sync += open_.eq(~full & (~emitting | (row != leaving)))
        with m.If(fires(self.i) & source.row_end):
            m.d.sync += [open_.eq(0), row.eq(Mux(source.frame_end, 0, row + 1))]
            m.d.sync += full.eq(source.frame_end)
        given = Signal(beat)
        m.d.comb += [
            self.i.ready.eq(open_ & step),
            given.eq(source),
            given.frame_end.eq(source.row_end),  # every row starts a new word
            pack.o.ready.eq(1),
        ]
        for name in ("edge", "weak"):  # spare lanes must join nothing
            m.d.comb += given[name].eq(source[name].as_value() & shape.used(source.row_end))
        m.d.sync += pack.i.valid.eq(self.i.valid & open_)
        m.d.comb += pack.i.p.eq(registered(m, "given", given))
        with m.If(pack.o.valid):
            m.d.sync += word.eq(Mux(pack.o.p.last, 0, word + 1))
        beats = [pack.o.p.data.word_select(n, beat.plane_bits) for n in range(self.slots)]
        planes = {
            name: Cat(each[beat[name].offset :][: beat[name].width] for each in beats)
            for name in beat.planes
        }
        return Cat(word, registered(m, "row", registered(m, "row", row))), pack.o.valid, planes

    def _emit(
        self,
        outer: Module,
        m: Module,
        shape: RowShape,
        step: Value,
        emitting: Signal,
        address: data.View,
        last_row: Value,
        stored: Mapping[str, Value],
    ) -> None:
        """Read a beat a clock while the outbox has room, and stop ``emitting`` at the last."""
        p, layout = Pipeline(m), self.o.p.shape()
        m.submodules.emit = p.m
        room, slot = Signal(), Signal(range(self.slots))
        p.valid = asking = emitting & room
        _, row_end = shape.count(m, asking)
        _, bottom = tally(m, asking & row_end, last_row, registered(m, "thin", last_row == 0))
        frame_end, spent = row_end & bottom, slot == self.slots - 1
        with m.If(asking & row_end):
            m.d.sync += [slot.eq(0), address.word.eq(0), address.row.eq(address.row + 1)]
            m.d.sync += emitting.eq(~bottom)
        with m.Elif(asking):
            m.d.sync += [slot.eq(Mux(spent, 0, slot + 1)), address.word.eq(address.word + spent)]

        p.carry(slot=slot, ends=Cat(row_end, frame_end))
        for _ in range(READ_CLOCKS):
            p.register()
        # A word lies in many memories, too far apart to choose among them all in one clock.
        words = [(stored[name], layout[name].width) for name in layout.planes]
        beats: list[Value] = [
            Cat(word.word_select(n, bits) for word, bits in words) for n in range(self.slots)
        ]
        near = p.register(near=_narrow(beats, p["slot"][:NEAR_BITS]))
        beat = p.register(beat=Cat(_narrow(near, p.drop("slot")[NEAR_BITS:]), p.drop("ends")))

        outer.submodules.outbox = box = fifo.SyncFIFOBuffered(width=len(beat), depth=OUTBOX_BEATS)
        m.d.sync += room.eq(box.level < OUTBOX_BEATS - p.depth - 1)
        outer.d.comb += [
            box.w_en.eq(p.valid & step),
            box.w_data.eq(beat),
            self.o.valid.eq(box.r_rdy),
            self.o.payload.eq(box.r_data),
            box.r_en.eq(self.o.ready),
        ]
