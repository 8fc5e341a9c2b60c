import numpy as np
import pytest

import memlace
from boundary_cases import square_spiral
from frames import assert_drained, assert_planes_equal, noise, stream_frames
from memlace.hardware import simulated_sizing
from memlace_boards.families import Ice40, ice40
from memlace_hdl.linker import Linker
from memlace_model.canny import hysteresis
from memlace_model.sizing import MAX_PIXELS, Sizing
from memlace_sim.bench import open_bench

PLANES = {"edge": 1, "weak": 1, "bias": 2}


def tangle(shape, seed):
    """Weak pixels near the density at which chains grow longest, and a few edges among them."""
    levels = noise(shape, seed=seed)
    return {"edge": levels < 3, "weak": levels < 105, "bias": levels & 3}


def check(bench, part, frames):
    for frame, got in zip(frames, stream_frames(bench, part, frames), strict=True):
        edge = hysteresis(frame["edge"], frame["weak"])
        assert_planes_equal(got, {"edge": edge, "bias": frame["bias"]})


@pytest.mark.parametrize(("lanes", "max_width"), [(1, 8), (3, 43), (8, 40)])
def test_tangles_back_to_back(lanes, max_width):
    part = Linker(PLANES, Sizing(lanes=lanes, max_width=max_width, max_height=33))
    with open_bench(part) as bench:
        for shape in [(33, max_width), (1, 1), (1, max_width), (9, 1), (2, 5), (20, max_width - 2)]:
            check(bench, part, [tangle(shape, seed) for seed in range(2)])
        assert_drained(bench)


def test_rows_of_more_words_than_the_fewest():
    part = Linker(PLANES, Sizing(lanes=32, max_width=1100, max_height=5))
    with open_bench(part) as bench:
        for width in (1100, 800, 100):
            check(bench, part, [tangle((5, width), 0)])


@pytest.mark.parametrize("turns", range(4))
def test_a_spiral_is_followed_to_its_end(turns):
    weak = np.rot90(square_spiral(25), turns)
    edge = np.rot90(np.arange(625).reshape(25, 25) == 0, turns)
    part = Linker(PLANES, Sizing(lanes=2, max_width=25, max_height=25))
    with open_bench(part) as bench:
        (got,) = stream_frames(bench, part, [{"edge": edge, "weak": weak, "bias": weak}])
    np.testing.assert_array_equal(got["edge"], weak)


def test_a_memory_that_takes_several_clocks(monkeypatch):
    monkeypatch.setattr(ice40, "SPRAM_ABOVE_BITS", 0)
    part = Linker(PLANES, Sizing(lanes=2, max_width=16, max_height=8))
    with open_bench(part, platform=Ice40()) as bench:
        check(bench, part, [tangle((8, 15), seed) for seed in range(2)])


@pytest.mark.slow
def test_a_simulated_loop_links_first_so_a_long_chain_costs_no_more_passes():
    """A step fades along a strip, so its faint end is an edge only through the whole chain."""
    strip = np.full((24, 2000), 100.0)
    strip[12:] += np.interp(np.arange(2000), [0, 40, 2000], [60, 14, 14])
    strip, engine = strip.astype(np.uint8), memlace.Hopfield(threshold=100, low=0.25)
    size = {"lanes": 2, "stages": 1, "max_width": 2000, "max_height": 24, "store": MAX_PIXELS}
    found = memlace.compare(engine, strip, population=True, probes=False, **size)
    assert found.matches and found.output[:, -50].any()
    assert found.populations["hardware"] == found.populations["model"]
    assert found.hardware.cycles < 10 * strip.size


@pytest.mark.parametrize(
    ("engine", "shape", "linked"),
    [
        (memlace.Canny(), (96, 128), True),
        (memlace.Hopfield(), (96, 128), False),
        (memlace.Hopfield(), (500, 14000), True),
        (memlace.Hopfield(), (500, 20000), False),
        (memlace.Mnga(), (500, 14000), False),
    ],
)
def test_which_simulations_get_a_linker(engine, shape, linked):
    assert simulated_sizing(engine, "rtl", shape, {}).linked == linked
