"""Pipelines whose registers all move together, and stand still while the output is stalled."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, EnableInserter, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .ram import Ram
from .streams import Alternate, Skid, forward


def registered(m: Module, name: str, value: Any, domain: str = "sync") -> Any:
    """``value`` one clock later. It may be a Value, a View, or lists of them."""
    if isinstance(value, list):
        return [registered(m, f"{name}{n}", item, domain) for n, item in enumerate(value)]
    copy = Signal(value.shape(), name=name, reset_less=True)
    m.d[domain] += copy.eq(value)
    return copy


class Pipeline:
    """Builds a pipeline a step at a time.

    Logic put in ``m`` is clocked only on ``advance``; logic in ``outer`` runs freely. ``valid``
    says whether the newest step holds an item. Values in ``passengers`` ride along with it.
    A ``compact`` pipeline is for small, slow chips: it is shallower, and runs at half the rate.
    """

    def __init__(self, outer: Module, compact: bool = False) -> None:
        self.outer, self.compact = outer, compact
        self.m = Module()
        self.advance = Signal()
        self.valid: Value = Signal(name="valid")
        self.passengers: dict[str, Any] = {}
        self.depth = 0
        self._waits: list[Value] = []
        self._warnings: list[Value] = []

    def __getitem__(self, name: str) -> Any:
        return self.passengers[name]

    def carry(self, **values: Any) -> None:
        self.passengers.update(values)

    def drop(self, name: str) -> Any:
        """Take a passenger off, for its last use."""
        return self.passengers.pop(name)

    def register(self, **values: Any) -> Any:
        """Add a step. Returns the registered values: one, or a list of them in order."""
        self.depth += 1
        valid = Signal(name=f"valid_{self.depth}")
        self.m.d.sync += valid.eq(self.valid)
        self.valid = valid

        def copies(named: Mapping[str, Any]) -> dict[str, Any]:
            return {k: registered(self.m, f"{k}_{self.depth}_", v) for k, v in named.items()}

        self.passengers = copies(self.passengers)
        results = list(copies(values).values())
        return results[0] if len(results) == 1 else results

    def cut(self, **values: Any) -> Any:
        """Like ``register``, where the step only shortens a path: a compact pipeline omits it."""
        if not self.compact:
            return self.register(**values)
        results = [registered(self.m, name, value, "comb") for name, value in values.items()]
        return results[0] if len(results) == 1 else results

    def wait_for(self, condition: Value) -> None:
        """Hold the whole pipeline while ``condition`` is false."""
        self._waits.append(condition)

    def wait_next(self, condition: Value) -> None:
        """Hold it on the clock after ``condition`` is false, which lets ``advance`` be a flop."""
        self._warnings.append(condition)

    def ram(self, name: str, width: int, depth: int) -> Ram:
        """A memory that steps with the pipeline, so that a read takes one step."""
        self.outer.submodules[name] = ram = Ram(width, depth)
        self.outer.d.comb += ram.step.eq(self.advance)
        self.wait_for(ram.ready)
        return ram

    def finish(self, output: stream.Interface) -> Any:
        """End the pipeline at ``output``. Returns the payload for the last step to drive."""
        m = self.outer
        m.submodules.skid = skid = (Alternate if self.compact else Skid)(output.payload.shape())
        m.submodules.steps = EnableInserter(self.advance)(self.m)
        free, room = Cat(self._waits).all(), skid.i.ready
        m.d.comb += skid.i.valid.eq(self.valid & free)
        if self._warnings:
            coming, clear, both = Cat(self._warnings).all(), Signal(), Signal()
            m.d.sync += [clear.eq(coming), both.eq(coming & (skid.o.ready | ~skid.o.valid))]
            m.d.comb += skid.i.valid.eq(self.valid & free & clear)
            room = room & clear if self.compact else both
        m.d.comb += self.advance.eq(room & free)
        forward(m, skid.o, output)
        return skid.i.payload


class Pointwise(wiring.Component):
    """Base of parts that make each beat of ``o`` from one beat of ``i``, one a clock."""

    compact = False

    def __init__(self, source: data.Layout, result: data.Layout, **ports: wiring.Member) -> None:
        streams = {"i": In(stream.Signature(source)), "o": Out(stream.Signature(result))}
        super().__init__(streams | ports)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        """Add steps to ``p``, and return the planes of ``o``: each a word, or a list of lanes."""
        raise NotImplementedError

    def enter(self, p: Pipeline) -> None:
        p.m.d.comb += [p.valid.eq(self.i.valid), self.i.ready.eq(p.advance)]
        p.carry(row_end=self.i.p.row_end, frame_end=self.i.p.frame_end)

    def elaborate(self, platform: Any) -> Module:
        p = Pipeline(Module(), self.compact)
        self.enter(p)
        self.leave(p, self.compute(p))
        return p.outer

    def leave(self, p: Pipeline, planes: Mapping[str, Any]) -> None:
        p.carry(**planes)
        p.register()
        payload = p.finish(self.o)
        for name, _ in payload.shape():
            if isinstance(p[name], list):
                p.outer.d.comb += [a.eq(b) for a, b in zip(payload[name], p[name], strict=True)]
            else:
                p.outer.d.comb += Value.cast(payload[name]).eq(p[name])
