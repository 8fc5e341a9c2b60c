"""An image engine as an AXI4-Stream video core."""

from collections.abc import Mapping, Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream

from memlace_model.cnn import Cnn
from memlace_model.front_end import PIXEL_BITS

from ..beats import RowShape, fires
from ..flow import Branch, Flow
from ..image_core import ImageDesign
from ..machine import Machine
from ..streams import Buffer, Skid, forward
from . import video_registers
from .core import AxiCore, Shell
from .framer import FAULTS, Framer
from .picture import grey
from .register_file import Block, RegisterFile, leaves

SETTLE_CLOCKS = 12  # for a setting to reach every part, besides its hops along the stages
REPORT_CLOCKS = 6  # for the machine to count a frame's iterations
MOST_INSIDE = 15  # frames, which only a long chain with very short frames could pass

EVENTS = {
    "done": "a frame has left",
    **FAULTS,
    "refused": "a value outside a register's range was written, and was ignored",
}
OSCILLATING = {"oscillating": "a cell was stopped for oscillating, so the result is not settled"}

Active = Mapping[str, Value]  # the settings that are in force, by their registers' names


class VideoCore(AxiCore):
    """Takes ``lanes`` pixels a beat, leftmost in the low bits, and returns 8-bit grey likewise.

    Registers reset to the design's parameters and to a frame of ``width`` × ``height``, so
    ``s_axil`` may be left idle. A write applies from the next frame to start, which waits until
    those before it have left. Thresholds follow the means of the last whole frame, or ``means``
    until there has been one, so a frame also waits until the one before has been measured.
    """

    design: ImageDesign

    def __init__(self, design: ImageDesign, width: int, height: int, means: Sequence[int]) -> None:
        settings = [
            *video_registers.parameters(design, {"width": width, "height": height}),
            *video_registers.statistics(design, means),
        ]
        super().__init__(
            design,
            (design.pixel_beat.plane_bits, design.sizing.lanes * PIXEL_BITS),
            EVENTS | (OSCILLATING if isinstance(design.engine, Cnn) else {}),
            settings=settings,
            status=video_registers.status(design),
            control=[video_registers.HOLD],
        )

    def serve(self, m: Module, shell: Shell) -> Mapping[str, Value]:
        design, file = self.design, shell.file
        active = {
            r.name: Signal(r.shape, name=f"active_{r.name}", init=r.reset)
            for r in self.block(Block.SETTINGS)
        }
        settings = self._settings(m, active)
        flow = Flow(m, design.sizing, settings, design.engine.measured)
        flow.place(framer := Framer(design.pixel_beat, design.sizing))
        word_bits = design.state_beat.plane_bits
        flow.place(machine := Machine(design.circuit, settings.shape(), word_bits))
        m.d.comb += machine.settings.eq(settings)
        forward(m, shell.source, framer.i)
        pixels = flow.add(Buffer(design.pixel_beat), Branch.of(framer.o))
        pixels = flow.add(Skid(design.pixel_beat), pixels)
        design.circuit.front_end(flow, pixels).feed(m, machine.i)
        results = flow.add(Buffer(design.result_beat), Branch.of(machine.o))
        row = RowShape(m, design.sizing, settings.width)
        oscillating = self._deliver(m, results, row, shell.sink)

        done = self._count(m, file, machine)
        measuring = self._measure(m, file, flow, framer, active) if flow.statistics else Const(0)
        commit = self._admit(m, shell, framer, measuring, done)
        with m.If(commit):
            m.d.sync += [value.eq(file.kept[name]) for name, value in active.items()]
        faults = {name: framer.faults[name] for name in FAULTS}
        return {"done": done, "refused": file.refused, "oscillating": oscillating, **faults}

    def _settings(self, m: Module, active: Active) -> data.View:
        """An image core's settings: for whole frames, from pixels to the result."""
        sizing, layout = self.design.sizing, self.design.registers.settings
        settings = Signal(layout)
        for name in ("width", "height", *self.design.circuit.settings):
            parts = (active[leaf] for leaf, _, _ in leaves(name, layout[name].shape))
            m.d.comb += Value.cast(settings[name]).eq(Cat(parts))
        if sizing.store:
            m.d.comb += settings.interior.bottom.eq(sizing.max_height)
            m.d.comb += settings.interior.right.eq(sizing.beats(sizing.max_width))
        return settings

    def _deliver(self, m: Module, results: Branch, row: RowShape, sink: stream.Interface) -> Value:
        """Send results as video, with zeros in spare lanes. Returns whether any has bit 0 set."""
        engine, fields = self.design.engine, results.fields
        lanes = list(zip(row.used(fields["row_end"]), fields[engine.result], strict=True))
        first = Signal(init=1)
        with m.If(fires(sink)):
            m.d.sync += first.eq(fields["frame_end"])
        m.d.comb += [
            sink.valid.eq(results.valid),
            results.ready.eq(sink.ready),
            sink.p.data.eq(Cat(Mux(used, grey(engine, value), 0) for used, value in lanes)),
            sink.p.user.eq(first),
            sink.p.last.eq(fields["row_end"]),
        ]
        return results.valid & Cat(used & value[0] for used, value in lanes).any()

    def _count(self, m: Module, file: RegisterFile, machine: Machine) -> Value:
        """Keep the status of frames that leave. Returns a pulse for each, a few clocks later."""
        output, left = self.m_axis, Signal(REPORT_CLOCKS)
        row, height = Signal(len(machine.settings.height), init=1), machine.settings.height
        line_end, last_row = fires(output) & output.p.last, row == height
        with m.If(line_end):
            m.d.sync += row.eq(Mux(last_row, 1, row + 1))
        m.d.sync += left.eq(Cat(line_end & last_row, left))
        with m.If(left[-1]):
            m.d.sync += file.shown.frames.eq(file.shown.frames + 1)
            if "iterations" in self.registers:
                m.d.sync += file.shown.iterations.eq(machine.iterations)
        return left[-1]

    def _measure(
        self, m: Module, file: RegisterFile, flow: Flow, framer: Framer, active: Active
    ) -> Value:
        """Supply the means of the last whole frame. Returns whether one is being measured."""
        assert flow.statistics
        statistics, settings = flow.statistics, flow.settings
        measuring, was_settled, known = Signal(), Signal(init=1), Signal()
        m.d.sync += was_settled.eq(statistics.settled)
        m.d.comb += settings.supplied.eq(1)
        measured = measuring & statistics.settled & ~was_settled
        with m.If(framer.waiting & framer.admit):
            m.d.sync += measuring.eq(1)
        with m.If(measured):
            m.d.sync += [measuring.eq(0), known.eq(known | ~framer.broken)]
        for n, (given, mean) in enumerate(zip(settings.given, statistics.means, strict=True)):
            last, assumed = file.shown[f"mean{n}"], active[f"first_mean{n}"]
            with m.If(measured & ~framer.broken):
                m.d.sync += last.eq(mean)
            m.d.comb += given.eq(Mux(known & ~active["fixed_means"], last, assumed))
        return measuring

    def _admit(
        self, m: Module, shell: Shell, framer: Framer, measuring: Value, done: Value
    ) -> Value:
        """Let each frame in when all is ready for it. Returns when new settings take effect."""
        most = 1 if self.design.sizing.store else MOST_INSIDE
        inside, commit = Signal(range(most + 1)), Signal()
        written, updated = Signal(), Signal()  # one update a frame, so writes cannot starve it
        wait = SETTLE_CLOCKS + self.design.circuit.stages // self.design.circuit.hop
        settling = Signal(range(wait + 1), init=wait)
        m.d.sync += inside.eq(inside + (framer.waiting & framer.admit) - done)
        m.d.sync += [settling.eq(settling - settling.any()), commit.eq(0), framer.admit.eq(0)]
        with m.If(measuring | commit):
            m.d.sync += settling.eq(wait)
        with m.Elif(framer.waiting & ~framer.admit):
            with m.If(written & ~shell.file.kept.hold & ~updated):
                with m.If(inside == 0):
                    m.d.sync += [commit.eq(1), updated.eq(1), written.eq(0)]
            with m.Elif((settling == 0) & (inside != most)):
                m.d.sync += [framer.admit.eq(1), updated.eq(0)]
        with m.If(shell.bridge.bus.write & Block.SETTINGS.holds(shell.bridge.bus.address)):
            m.d.sync += written.eq(1)
        return commit
