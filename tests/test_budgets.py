"""No core may take more cycles, and no small design more area, than it does today.

When one improves, lower its figure here.
"""

import re

import pytest

import memlace
from frames import photograph
from memlace.fitting import fit
from memlace_boards import yosys
from memlace_boards.place import synthesis_commands

IMAGE = photograph(48, 64)
FRAME = {"max_width": 64, "max_height": 48}
BINARY = (photograph(16, 16) > 100) * 255
SEARCH = memlace.Genetic(genes=2, colonies=3, population=8)


def image_cycles(engine, **sizing):
    return lambda: memlace.run(engine, IMAGE, "rtl", **sizing).cycles


def learning_cycles():
    target = memlace.run(memlace.Cnn(template="edge"), BINARY.astype("uint8")).output
    return memlace.learn(BINARY.astype("uint8"), target, memlace.Learning(budget=64), "rtl").cycles


CYCLES = {
    "mnga": (image_cycles(memlace.Mnga()), 5504),
    "canny": (image_cycles(memlace.Canny()), 2419),
    "hopfield": (image_cycles(memlace.Hopfield()), 2439),
    "cnn": (image_cycles(memlace.Cnn()), 14365),
    "mnga chained": (image_cycles(memlace.Mnga(limit=2), lanes=2, stages=2), 4156),
    "hopfield linked": (
        image_cycles(
            memlace.Hopfield(limit=2, sigma=1.0), lanes=2, stages=2, store=0, probes=False, **FRAME
        ),
        6688,
    ),
    "optimize": (lambda: memlace.optimize("sphere", on="rtl").cycles, 682),
    "colonies": (lambda: memlace.optimize("sphere", SEARCH, "rtl").cycles, 396),
    "learn": (learning_cycles, 24251),
    "crossbar": (lambda: fit(memlace.DeviceCrossbar(), "ulx3s-25f").work().cycles, 142379),
}
# Look-up tables and flip-flops of the iCEBreaker's cores. Yosys's releases differ by a little.
AREAS = {memlace.Mnga: (3041, 2289), memlace.Cnn: (2494, 2236)}
MARGIN = 1.02


@pytest.mark.slow
@pytest.mark.parametrize("name", CYCLES)
def test_cycles(name):
    run, budget = CYCLES[name]
    assert run() <= budget


@pytest.mark.slow
@pytest.mark.parametrize("engine", AREAS, ids=lambda engine: engine.name)
def test_area(engine, tmp_path):
    fitted = fit(engine(), "icebreaker")
    yosys.elaborate(fitted.design.core(), tmp_path, fitted.board.family)
    yosys.run([*synthesis_commands(fitted.board), "tee -o area.txt stat"], tmp_path, "synthesising")
    cells = re.findall(r"(\d+) +(SB_\w+)", (tmp_path / "area.txt").read_text())
    found = [
        sum(int(n) for n, name in cells if name.startswith(kind)) for kind in ("SB_LUT4", "SB_DFF")
    ]
    assert all(
        0 < used <= MARGIN * most for used, most in zip(found, AREAS[engine], strict=True)
    ), found
