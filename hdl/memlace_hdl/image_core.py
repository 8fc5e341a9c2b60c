"""An image engine as a core: registers, front end and iteration machine behind two word streams."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from amaranth import Module, ResetInserter, Signal
from amaranth.back import rtlil
from amaranth.lib import data, stream, wiring

from memlace_model.errors import InputError
from memlace_model.machine import Engine
from memlace_model.population import LINE_DEVICES, count_lines
from memlace_model.random import HALF_BITS
from memlace_model.sizing import MAX_PIXELS, Sizing
from memlace_model.statistics import MEAN_BITS

from .beats import Beat, fires, height_shape, interior_layout, width_shape
from .circuit import Circuit
from .crossbar import PhysicalCrossbar
from .design import Core, Design
from .emulator_ports import DEVICE_SETTINGS, DEVICE_STATUS, serve_devices
from .engines import CIRCUITS
from .flow import PROBE_BYTES, Branch, Flow
from .machine import Machine
from .packing import Pack, Unpack
from .registers import RegisterMap, Registers
from .statistics import total_bits
from .streams import Buffer, Skid, forward

TRAILER = 0xA5  # the word that follows a job's output
FRAME_BITS = 8
CYCLE_BITS = 40
NARROW_BITS = 64  # a wider word comes from far apart, so it is registered before it leaves


@dataclass(frozen=True)
class ImageDesign(Design):
    """An engine's structure at a given size."""

    engine: Engine
    sizing: Sizing

    def __post_init__(self) -> None:
        frame = self.sizing.max_width * self.sizing.max_height
        if self.engine.spreads and not self.sizing.store and frame > MAX_PIXELS:
            raise InputError(
                f"{self.name} follows chains of any length, so it holds a whole frame:"
                f" give it a store, or a max_width × max_height of at most {MAX_PIXELS:,}"
            )
        single = self.sizing.lanes == self.sizing.stages == 1 and self.sizing.store
        if self.engine.emulated and not single:
            raise InputError("physical devices need one lane, one stage and a frame store")

    @property
    def name(self) -> str:
        return self.engine.name

    @property
    def smaller(self) -> str:
        return self.engine.smaller

    @cached_property
    def identity(self) -> dict[str, Any]:
        identity = self.engine.build_values() | self.sizing.build_values()
        if self.engine.circuit:  # its source is no part of a build's key
            circuit = rtlil.convert(self.core(), emit_src=False)
            identity["circuit"] = sha256(circuit.encode()).hexdigest()[:16]
        return identity

    @cached_property
    def circuit(self) -> Circuit[Any]:
        if not (circuit := self.engine.circuit or CIRCUITS.get(self.name)):
            raise InputError(f"{self.name} has no circuit, so it runs only on the model")
        return circuit(self.engine, self.sizing)

    @property
    def pixel_beat(self) -> Beat:
        return Beat(self.sizing.lanes, {"pixel": self.engine.pixel_bits})

    @property
    def state_beat(self) -> Beat:
        return Beat(self.sizing.lanes, self.circuit.state)

    @property
    def result_beat(self) -> Beat:
        return Beat(self.sizing.lanes, {self.engine.result: self.circuit.state[self.engine.result]})

    @property
    def word_bytes(self) -> int:
        return -(-max(self.pixel_beat.plane_bits, self.state_beat.plane_bits) // 8)

    @cached_property
    def probed(self) -> list[str]:
        """The planes that can be read on their way through the front end."""
        return list(self.engine.front_end(np.zeros((1, 1), np.uint8))) if self.sizing.probes else []

    @cached_property
    def registers(self) -> RegisterMap:
        sizing, scales = self.sizing, len(self.engine.measured)
        tiled = int(sizing.store > 0)  # only a core with a loop is given tiles and states
        parameters = {"limit": 0, **self.circuit.settings}  # some engines only spread
        settings = {
            "frames": FRAME_BITS,  # writing this starts a job of that many frames
            "width": width_shape(sizing),
            "height": height_shape(sizing),
            "origin": tiled * HALF_BITS,  # the frame's first row, counted in the whole image
            "interior": interior_layout(sizing),
            "first": parameters["limit"] if tiled else 0,  # the index of the first iteration
            "measure": 1,  # only run the front end, for its statistics or a probe
            "from_state": tiled,
            "to_state": 1,
            "exhaust": 1,
            "supplied": 1,  # make thresholds from ``given``, not from the previous frame's means
            "given": data.ArrayLayout(MEAN_BITS, scales),
            "probe": range(PROBE_BYTES * len(self.probed) + 1),
        }
        status = {
            "iterations": parameters["limit"],
            "cycles": CYCLE_BITS,  # from the job's first word to its trailer
            "means": data.ArrayLayout(MEAN_BITS, scales),
            "totals": data.ArrayLayout(total_bits(sizing), scales),
        }
        if self.engine.emulated:
            return RegisterMap(settings | parameters | DEVICE_SETTINGS, status | DEVICE_STATUS)
        return RegisterMap(settings | parameters, status)

    def core(self) -> Core:
        return ImageCore(self)


class ImageCore(Core):
    """Takes a job's frames as packed words, and returns their packed results and then TRAILER."""

    def __init__(self, design: ImageDesign) -> None:
        self.design = design
        super().__init__(design.word_bytes)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, bits = self.design, len(self.i.payload)
        m.submodules.registers = registers = Registers(design.registers)
        wiring.connect(m, wiring.flipped(self.bus), registers.bus)
        settings, status = registers.settings, registers.status
        flow = Flow(m, design.sizing, settings, design.engine.measured, design.probed)
        flow.place(unpack := Unpack(design.pixel_beat, bits, design.sizing))
        crossbar, devices_working = None, 0
        if design.engine.emulated:
            lines = count_lines(design.sizing.store, design.state_beat.plane_bits)
            crossbar = ResetInserter(registers.written.renew)(
                PhysicalCrossbar(lines, LINE_DEVICES, 1)
            )
            devices_working = serve_devices(m, registers, crossbar.setup)
        flow.place(machine := Machine(design.circuit, settings.shape(), bits, crossbar))
        flow.place(pack := Pack(design.result_beat, bits))
        flow.place(inlet := Skid(bits))
        flow.place(outlet := Skid(bits))
        m.d.comb += [machine.settings.eq(settings), status.iterations.eq(machine.iterations)]

        forward(m, self.i, inlet.i)
        with m.If(settings.from_state):
            forward(m, inlet.o, machine.load)
        with m.Else():
            forward(m, inlet.o, unpack.i)

        start = design.circuit.front_end(flow, Branch.of(unpack.o))
        start.feed(m, machine.i)
        with m.If(settings.measure):
            m.d.comb += [machine.i.valid.eq(0), start.ready.eq(1)]
        Branch.of(machine.o).feed(m, pack.i)
        m.d.sync += self.working.eq(machine.working | devices_working | start.valid & start.ready)

        outputs = [pack.o, machine.dump]
        if design.probed:
            flow.place(probe := Pack(flow.probe.p.shape(), bits))
            forward(m, flow.probe, probe.i)
            outputs.append(probe.o)
        sink = outlet.i
        if bits > NARROW_BITS:
            flow.place(merged := Buffer(bits))
            forward(m, merged.o, sink)
            sink = merged.i
        self._merge(m, outputs, sink)
        forward(m, outlet.o, self.o)

        settled = Signal(init=1)
        if statistics := flow.statistics:
            m.d.sync += settled.eq(statistics.settled)
            m.d.comb += [status.means.eq(statistics.means), status.totals.eq(statistics.totals)]

        frame_done = Signal()
        m.d.sync += frame_done.eq(
            settings.measure & start.valid & start.fields["frame_end"]
            | fires(pack.o) & pack.o.p.last
            | fires(machine.dump) & machine.dump.p.last
        )
        self._job(m, registers, frame_done, settled & ~flow.probe.valid, outputs, sink)
        return m

    @staticmethod
    def _merge(m: Module, outputs: list[stream.Interface], sink: stream.Interface) -> None:
        """A job uses just one of the outputs."""
        m.d.comb += sink.payload.eq(outputs[0].p.data)
        for output in outputs:
            m.d.comb += output.ready.eq(sink.ready)
            with m.If(output.valid):
                m.d.comb += [sink.valid.eq(1), sink.payload.eq(output.p.data)]

    def _job(
        self,
        m: Module,
        registers: Registers,
        frame_done: Signal,
        settled: Signal,
        outputs: list[stream.Interface],
        sink: stream.Interface,
    ) -> None:
        """Count a job's frames and clocks, and end its output with the trailer."""
        cycles, left = registers.status.cycles, Signal(FRAME_BITS)
        with m.FSM():
            with m.State("idle"), m.If(registers.written.frames):
                m.d.sync += [left.eq(registers.settings.frames), cycles.eq(0)]
                m.next = "armed"
            with m.State("armed"), m.If(self.i.valid):
                m.next = "running"
            with m.State("running"):
                m.d.sync += [cycles.eq(cycles + 1), left.eq(left - frame_done)]
                with m.If((left == 0) & settled & ~outputs[-1].valid):
                    m.next = "trailer"
            with m.State("trailer"):
                m.d.comb += [sink.valid.eq(1), sink.payload.eq(TRAILER)]
                with m.If(sink.ready):
                    m.next = "idle"
