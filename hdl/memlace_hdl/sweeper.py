"""Hysteresis that sweeps a stored frame in place, a wide word a clock."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .arithmetic import most
from .lookup import lookup
from .pipeline import Pipeline, registered

READ_CLOCKS = 3  # from an address to its word, with a register on each side of the memory
ROW_WORDS = 8  # the fewest that a row is swept as, so that its result is ready for the next
CALM_ROWS = 4  # so long with no change means that a whole row had none, latency included
PART_BITS = 16  # as many as can be compared in a clock


class Walk(wiring.Component):
    """The order of the sweeps over a frame that ends at ``last``: an ``address`` each clock.

    Sweeps go down and ``upward`` in turn, until one changes nothing. From the third on, a sweep
    covers only the rows that the one before it changed, and those that its own changes lead to.
    Some clocks after its address, each word is reported as ``done``, with its ``row``.
    """

    def __init__(self, address: data.StructLayout) -> None:
        super().__init__(
            {
                "start": In(1),
                "busy": Out(1),
                "last": In(address),
                "upward": Out(1),
                "reading": Out(1),
                "address": Out(address),
                "first_row": Out(1),
                "row_end": Out(1),
                "done": In(1),
                "changed": In(1),
                "row": In(address["row"].shape),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, row, word, upward = Module(), self.address.row, self.address.word, self.upward
        earliest, latest, goal = (Signal.like(row) for _ in range(3))  # rows that have changed
        opening, found, beyond, calm = Signal(), Signal(), Signal(), Signal(range(CALM_ROWS + 1))
        top_word = registered(m, "top_word", most(self.last.word, Const(ROW_WORDS - 1)))
        at_goal = registered(m, "at_goal", row == goal)
        at_border = registered(m, "at_border", row == Mux(upward, 0, self.last.row))
        step, first_word = Mux(upward, -1, 1), Mux(upward, top_word, 0)

        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.d.sync += [row.eq(0), upward.eq(0), opening.eq(1)]
                m.next = "begin"
            with m.State("begin"):
                m.d.sync += [word.eq(first_word), self.first_row.eq(1), self.reading.eq(1)]
                m.d.sync += [found.eq(0), beyond.eq(0), calm.eq(0)]
                m.next = "sweep"
            with m.State("sweep"):
                m.d.sync += word.eq(word + step)
                m.d.sync += self.row_end.eq(word == Mux(upward, 1, top_word - 1))
                with m.If(self.row_end):
                    m.d.sync += [word.eq(first_word), row.eq(row + step), self.first_row.eq(0)]
                    m.d.sync += [beyond.eq(beyond | at_goal), calm.eq(calm + beyond)]
                    with m.If(at_border | (calm >= CALM_ROWS)):
                        m.d.sync += self.reading.eq(0)
                        m.next = "drain"
            with m.State("drain"), m.If(self.done):  # a short sweep ends before its first result
                m.next = "drained"
            with m.State("drained"), m.If(~self.done):
                m.d.sync += [row.eq(latest), goal.eq(earliest), upward.eq(~upward), opening.eq(0)]
                with m.If(found):
                    m.next = "begin"
                with m.Else():
                    m.next = "idle"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))

        # All of the opening sweep counts as changed, since nothing has yet looked the other way.
        with m.If(self.done & (self.changed | opening)):
            m.d.sync += [found.eq(1), latest.eq(self.row), calm.eq(0)]
            with m.If(~found):
                m.d.sync += earliest.eq(self.row)
        return m


class Sweeper(wiring.Component):
    """After a pulse on ``start``, is ``busy`` until no weak pixel of a frame touches an edge.

    The frame ends at address ``last``, and its memory answers ``read`` with ``edge`` and ``weak``.
    A sweep follows a chain for as long as it leads that way, so the number of sweeps grows with a
    chain's turns, not with its length.
    """

    def __init__(self, span: int, address: data.StructLayout) -> None:
        self.span = span
        super().__init__(
            {
                "start": In(1),
                "busy": Out(1),
                "last": In(address),
                "read": Out(address),
                "edge": In(span),
                "weak": In(span),
                "write": Out(1),
                "write_address": Out(address),
                "write_edge": Out(span),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        p = Pipeline(m := Module())
        m.submodules.steps = p.m  # nothing can stall it
        m.submodules.walk = walk = Walk(self.last.shape())
        m.d.comb += [walk.start.eq(self.start), walk.last.eq(self.last)]
        m.d.comb += [self.busy.eq(walk.busy), self.read.eq(walk.address)]

        p.valid = walk.reading
        p.carry(address=walk.address, row_end=walk.row_end, first_row=walk.first_row)
        for _ in range(READ_CLOCKS - 1):
            p.register()
        behind_at = p["address"].word
        inside = p.register(inside=behind_at <= self.last.word)
        p.carry(edge=Mux(inside, self.edge, 0), weak=Mux(inside, self.weak, 0))
        behind = Signal(self.span)
        edge = self._along(p, self._across(p, behind, walk.upward), walk.upward)

        address = p["address"]
        m.d.comb += [
            self.write.eq(p.valid),
            self.write_address.eq(address),
            self.write_edge.eq(edge),
        ]
        write = p.valid, address.word, edge
        m.d.comb += behind.eq(lookup(m, 1 << len(behind_at), behind_at, write=write))
        news = edge & ~p.drop("edge")
        parts = p.register(
            part=Cat(news[n:][:PART_BITS].any() for n in range(0, len(news), PART_BITS))
        )
        changed = p.register(changed=parts.any())
        m.d.comb += [walk.done.eq(p.valid), walk.changed.eq(changed), walk.row.eq(p["address"].row)]
        return m

    @staticmethod
    def _across(p: Pipeline, behind: Value, upward: Value) -> Value:
        """The edges, and the weak pixels that touch one in the row ``behind``. Adds two steps."""
        own = p.register(own=Mux(p["first_row"], 0, behind))
        # A sweep has no gaps, so the words on either side are a step earlier and a step later.
        within = ~p["row_end"] & ~p.drop("first_row")
        coming = within & Mux(upward, behind[-1], behind[0])
        gone = registered(p.m, "gone", p.valid & within & Mux(upward, own[0], own[-1]))
        wide = Cat(Mux(upward, coming, gone), own, Mux(upward, gone, coming))
        return p.register(seeds=p["edge"] | p["weak"] & (wide[:-2] | own | wide[2:]))

    @staticmethod
    def _along(p: Pipeline, seeds: Value, upward: Value) -> Value:
        """Spread ``seeds`` both ways along runs of weak pixels, as carries. Adds two steps."""
        sums = []
        for order, leads in ((1, ~upward), (-1, upward)):
            spilt, joined = Signal(), registered(p.m, "joined", leads & p.valid & ~p["row_end"])
            carry = spilt & joined  # from the word before
            total = Cat(carry, seeds[::order]) + Cat(carry, p["weak"][::order])
            p.m.d.sync += spilt.eq(total[-1])
            sums.append(total[1:-1][::order])
        seeds, (one, other) = p.register(seeds=seeds, sum=sums)
        return p.register(spread=seeds | p.drop("weak") & ~(one & other))
