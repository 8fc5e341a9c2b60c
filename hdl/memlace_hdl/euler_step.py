"""A stage of the cell array."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib.wiring import In, Member

from memlace_model.cells import CALM_TURNS, TAPS, TURN_BITS, Words
from memlace_model.cnn import MAX_STEPS
from memlace_model.template import STEPS
from memlace_model.window import Border

from .cell_array import CellArray, Neighbourhood
from .dot_product import built_in, dot_product
from .fast_fir import Grid
from .pipeline import Pipeline, registered
from .stage import Stage
from .sum_table import entry_layout


def feedback(m: Module, a: Any, shift: Value, words: Words) -> list[Value]:
    """The model's ``feedback``, a clock later. Its centre is one bit wider than the rest."""
    weights = list(a)
    own = Cat(shift > n for n in range(len(STEPS) - 1)).shift_left(words.fraction)
    weights[TAPS // 2] = registered(m, "centre", weights[TAPS // 2] + own)
    return weights


def mixed(bits: Value) -> Value:
    """Whether some bits are more than a sign and its copies."""
    return bits.any() & ~bits.all()


def outside(x: Value, words: Words) -> Value:
    """Whether clipping makes ``x`` ±1. One is a run of set bits, so this needs no carry chain."""
    bits, one = words.state_bits, words.one
    if len(x) < bits:
        return Const(0)
    run = x[(one & -one).bit_length() - 1 : bits - 1]
    return mixed(x[bits - 1 :]) | Mux(x[-1], ~run.any(), run.all())


class EulerStep(Neighbourhood, Stage):
    """x + h·(−x + A ⋆ x + constant), rounded to nearest once, and clipped to ±1."""

    def __init__(self, array: CellArray, **ports: Member) -> None:
        self.array, self.shapes = array, array.cell
        ports |= array.ports("a", "zero_flux", "boundary", "shift") | {"turns": In(TURN_BITS)}
        if array.sizing.tables and not array.fixed:
            ports["entry"] = In(entry_layout(array.words.coefficient_bits))
        state, index = array.planes(self.shapes), range(MAX_STEPS + 1)
        super().__init__(array.sizing, state, 1, Border.REPLICATE, index, **ports)

    def weigh(self, p: Pipeline, rows: Grid) -> list[Value]:
        if self.array.fixed:
            return built_in(p, rows, self.array.fixed.feedback)
        weights = feedback(p.outer, self.a, self.shift, self.array.words)
        return dot_product(p, rows, weights, self.sizing, getattr(self, "entry", None))

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        wanted = self._clip(p, self._free(p, self.look(p)))
        if self.array.most_turns:
            self._count_turns(p, p.register(wanted=wanted))
        else:
            was = [cell.shift_right(1) for cell in p["cell"]]
            p.carry(cell=[x.shift_left(1) for x in wanted])
            self.report(p, p.register(moves=Cat(x != y for x, y in zip(wanted, was, strict=True))))
        return {name: self.array.join(p[name], shape) for name, shape in self.shapes.items()}

    def _free(self, p: Pipeline, totals: list[Value]) -> list[Value]:
        """The next x, were it not clipped. A step below 1 finds its rounding in the constant."""
        words, fixed, shift = self.array.words, self.array.fixed, self.setting("shift")
        if fixed and "constant" not in self.shapes:
            constants = [Const(fixed.bias >> words.fraction)] * len(totals)
        else:
            constants = p["constant"]
        bits = (fixed or words).drive_bits
        whole = shift == 0 if fixed else registered(p.outer, "whole", shift == 0)
        sums = [
            total.shift_right(words.fraction - 1) + (constant.shift_left(1) | whole)
            for total, constant in zip(totals, constants, strict=True)
        ]
        drives = [total[1 : bits + 1].as_signed() for total in sums]
        if fixed:
            return p.cut(drive=[drive.shift_right(fixed.shift) for drive in drives])
        drives = p.register(drive=drives)
        # No shift brings the top bits within ±1, so two bits will do for them all.
        kept = words.state_bits + len(STEPS) - 1
        shifted = [(drive[:kept].as_signed() >> shift, drive[kept - 1 :]) for drive in drives]
        return p.cut(
            free=[Cat(low, top[-1] ^ mixed(top), top[-1]).as_signed() for low, top in shifted]
        )

    def _clip(self, p: Pipeline, free: list[Value]) -> list[Value]:
        """The next x of each cell, or the present one if the cell may not move."""
        words, choices = self.array.words, []
        enabled = registered(p.outer, "enabled", self.enabled)  # it may come from far away
        for x, cell in zip(free, p["cell"], strict=True):
            still = ~enabled | (cell[0] if self.array.most_turns else 0)
            clipped = outside(x, words) & ~still
            # With the four outcomes in two bits, each bit of the result is one LUT.
            choices.append([clipped, Mux(clipped, x[-1], still), x[: words.state_bits].as_signed()])
        return [
            Mux(clipped, Mux(which, -words.one, words.one), Mux(which, cell.shift_right(1), x))
            for (clipped, which, x), cell in zip(p.cut(choice=choices), p["cell"], strict=True)
        ]

    def _count_turns(self, p: Pipeline, wanted: list[Value]) -> None:
        """Move the cells to where they are ``wanted``, unless that is only rounding noise."""
        was = [cell.shift_right(1) for cell in p["cell"]]
        p.carry(wanted=wanted)
        changes = [x - old for x, old in zip(wanted, was, strict=True)]
        if self.array.most_turns > CALM_TURNS:
            changes = p.cut(change=changes)
        verdicts = p.cut(verdict=[self._judge(*c) for c in zip(changes, p["turned"], strict=True)])
        cells, counts = [], []
        lanes = (p.drop(name) for name in ("wanted", "cell", "turned"))
        for x, cell, turned, (moves, back, noise) in zip(*lanes, verdicts, strict=True):
            cells.append(Mux(noise, cell.shift_right(1), x))
            counts.append((turned + (moves & back))[: len(turned)])
        p.carry(x=cells, turned=counts)
        self.report(p, Cat(moves for moves, *_ in verdicts))

        bits = len(counts[0])
        within = registered(p.outer, "within", ~self.turns[bits:].any())
        stopped = [within & (turned == self.turns[:bits]) for turned in p["turned"]]
        p.carry(cell=[Cat(*cell) for cell in zip(stopped, p.drop("x"), strict=True)])

    def _judge(self, change: Value, turned: Value) -> list[Value]:
        """Whether a cell makes this change, whether that is a turn, and whether it is noise."""
        back, jitter = change[-1] ^ turned[0], self.array.words.jitter
        noise: Value = Const(0)
        if self.array.most_turns > CALM_TURNS:
            near = change[: jitter.bit_length() + 1].as_signed()
            small = ~mixed(change[len(near) - 1 :]) & (near >= -jitter) & (near <= jitter)
            noise = back & small & turned[CALM_TURNS.bit_length() - 1 :].any()
        return [change.any() & ~noise, back, noise]
