"""The iteration machine: a chain of stages, and a frame store to loop through them again."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .beats import Beat, fires
from .circuit import Circuit
from .crossbar import Crossbar
from .flow import Branch, Flow
from .packing import Pack, Unpack, word_layout
from .pipeline import registered
from .store import FrameStore
from .streams import Skid, forward


class Machine(wiring.Component):
    """Runs iterations ``first`` to ``limit`` - 1 on each frame of state, or until it is quiet.

    A state comes as beats on ``i`` or, with the setting ``from_state``, as words on ``load``. It
    leaves as beats on ``o`` or, with ``to_state``, as words on ``dump``. With ``exhaust``, a quiet
    state does not end the run. Two clocks after the last beat or word has left, ``iterations`` is
    one more than the index of the last iteration that had work to do, or else 0.

    With a frame store, a frame makes a pass for each ``stages`` iterations while the next waits.
    If the engine spreads and ``first`` is 0, passes of spreading come before those, until the last
    stage has nothing to add to the interior.

    With no frame store, frames follow each other closely through a stage for each iteration, from
    ``i`` and from iteration 0.

    If the sizing is ``linked``, the circuit's linker does the spreading ahead of the stages.
    """

    def __init__(
        self,
        circuit: Circuit[Any],
        settings: data.Layout,
        word_bits: int,
        crossbar: Crossbar | None = None,
    ) -> None:
        self.crossbar = crossbar
        self.circuit, self.sizing = circuit, circuit.sizing
        self.beat = Beat(self.sizing.lanes, circuit.state)
        self.word_bits = word_bits - word_bits % self.beat.plane_bits
        self.linker = circuit.linker() if self.sizing.linked else None
        super().__init__(
            {
                "settings": In(settings),
                "i": In(stream.Signature(self.linker.i.p.shape() if self.linker else self.beat)),
                "o": Out(stream.Signature(self.beat)),
                "load": In(stream.Signature(self.word_bits)),
                "dump": Out(stream.Signature(word_layout(self.word_bits))),
                "iterations": Out(settings["limit"].shape),
                "working": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        flow = Flow(m, self.sizing, self.settings)
        flow.place(pack := Pack(self.beat, self.word_bits))
        state = flow.add(self.linker, Branch.of(self.i)) if self.linker else Branch.of(self.i)
        if self.sizing.store:
            self._loop(m, flow, pack, self.linker.o if self.linker else self.i)
        else:
            state, busy = self._stages(m, flow, state)
            with m.If(self._leave(m, state, pack, final=Const(1))):
                m.d.sync += self.iterations.eq(busy)
        return m

    def _stages(
        self, m: Module, flow: Flow, state: Branch, index: Value | None = None, spreading: Any = 0
    ) -> tuple[Branch, Value]:
        """The chain, whose first stage performs iteration ``index``, or always iteration 0.

        Also returns how many of the stages, counted to the last active one, had work in the pass.
        """
        busy: Value = Const(0, range(self.circuit.stages + 1))
        for n in range(self.circuit.stages):
            if n % self.circuit.hop == 0:
                busy = registered(m, "busy", busy)
                if self.circuit.stages > self.circuit.hop:
                    flow.settings = registered(m, "settings", flow.settings)
            state = flow.add(stage := self.circuit.stage(), state)
            own_index = Const(n) if index is None else registered(m, "index", index + n)
            m.d.comb += stage.index.eq(own_index)
            m.d.sync += stage.enabled.eq((own_index < flow.settings.limit) & (spreading == 0))
            m.d.sync += stage.spreading.eq(spreading)
            with m.If(stage.active):
                m.d.sync += busy.eq(n + 1)
        m.d.sync += self.working.eq(state.valid & state.ready)
        if self.linker:
            with m.If(self.linker.working):
                m.d.sync += self.working.eq(1)
        return state, busy

    def _leave(self, m: Module, state: Branch, pack: Pack, final: Value) -> Value:
        """Steer the chain's output. Returns a pulse that follows the end of a pass."""
        with m.If(final & ~self.settings.to_state):
            state.feed(m, self.o)
        with m.Else():
            state.feed(m, pack.i)
        with m.If(final):
            forward(m, pack.o, self.dump)
        passed = fires(self.o) & self.o.p.frame_end | fires(pack.o) & pack.o.p.last
        return registered(m, "passed", passed)

    def _loop(self, m: Module, flow: Flow, pack: Pack, inlet: stream.Interface) -> None:
        settings, stages = self.settings, self.circuit.stages
        flow.place(unpack := Unpack(self.beat, self.word_bits, self.sizing))
        flow.place(entry := Skid(self.beat))
        index = Signal.like(settings.limit)  # of the first stage's iteration
        admit, again, final, spreading = Signal(), Signal(), Signal(), Signal()
        with m.If(admit & (again | settings.from_state)):
            forward(m, unpack.o, entry.i)
        with m.Elif(admit):
            forward(m, inlet, entry.i)
        with m.If(~again):
            forward(m, self.load, unpack.i)
        state, busy = self._stages(m, flow, Branch.of(entry.o), index, spreading)
        passed = self._leave(m, state, pack, final)

        words = -(-self.sizing.store // (self.sizing.lanes * pack.count))
        m.submodules.store = store = FrameStore(words, self.word_bits, self.crossbar)
        with m.If(~final):
            forward(m, pack.o, store.i)
        with m.If(again):
            forward(m, store.o, unpack.i)
        with m.If(fires(entry.i) & entry.i.p.frame_end):
            m.d.sync += admit.eq(0)

        quiet = index >= self.iterations + self.circuit.engine.patience
        with m.FSM():
            with m.State("idle"), m.If(inlet.valid | unpack.o.valid):
                m.d.sync += [index.eq(settings.first), self.iterations.eq(0)]
                m.d.sync += spreading.eq(self.circuit.engine.spreads & (settings.first == 0))
                m.next = "plan"
            with m.State("plan"):
                # The result leaves on the way out of the stages, so a quiet state passes once more.
                last = (index + stages >= settings.limit) | quiet & ~settings.exhaust
                m.d.sync += [final.eq(last & ~spreading), admit.eq(1)]
                m.d.comb += store.replay.eq(again)
                m.next = "pass"
            with m.State("pass"), m.If(passed):
                m.d.sync += again.eq(~final)
                with m.If(spreading):
                    m.d.sync += spreading.eq(busy == stages)
                with m.Else():
                    m.d.sync += self.iterations.eq(Mux(busy, index + busy, self.iterations))
                    m.d.sync += index.eq(index + stages)
                with m.If(final):
                    m.next = "idle"
                with m.Else():
                    m.next = "plan"
