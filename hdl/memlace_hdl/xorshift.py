"""The genetic algorithm's random source: xorshift64 generators side by side."""

from collections.abc import Mapping

from amaranth import Cat, Signal, Value
from amaranth.lib import data

from memlace_model.xorshift import LANE_BITS, SHIFTS, WARM_UP, origins

from .pipeline import Pipeline


def draws(p: Pipeline, name: str, fields: Mapping[str, tuple[int, int]], seed: Value) -> data.View:
    """Fresh ``fields`` for the item in ``p``'s newest step.

    After a reset the lanes take ``seed``, and the pipeline waits while they warm up.
    """
    m = p.outer
    layout = data.StructLayout({field: data.ArrayLayout(*size) for field, size in fields.items()})
    seeded, warm, steps = Signal(), Signal(), Signal(range(WARM_UP))
    warm_next = warm | (steps == WARM_UP - 1)
    m.d.sync += [seeded.eq(1), steps.eq(steps + seeded), warm.eq(warm_next)]
    p.wait_next(warm_next)

    lanes = []
    for origin in origins(name, layout.size):
        lanes.append(lane := Signal(LANE_BITS, name=f"{name}_lane", reset_less=True))
        following = lane
        for shift in (SHIFTS[0], -SHIFTS[1], SHIFTS[2]):
            shifted, following = following, Signal(LANE_BITS)
            m.d.comb += following.eq(shifted ^ shifted.shift_left(shift))
        with m.If(~seeded):
            m.d.sync += lane.eq(seed ^ origin)
        with m.Elif(~warm | p.valid & p.advance):
            m.d.sync += lane.eq(following)
    return layout(Cat(lanes)[: layout.size])
