"""An image engine on hardware, simulated or real, at a size that suits the job."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod

from memlace_boards.sizes import shipped
from memlace_hdl.image_core import ImageDesign
from memlace_hdl.image_driver import ImageDriver
from memlace_model.errors import InputError
from memlace_model.machine import Engine
from memlace_model.sizing import MAX_PIXELS, Sizing

from .backends import connect
from .files import PathLike
from .tiling import Tiler

# The usual build of the compiled simulator takes any image; larger ones are tiled.
COMPILED = {"lanes": 8, "stages": 4, "max_width": 8192, "store": 1 << 23, "probes": True}
# An engine with much arithmetic gets fewer lanes and stages, so that it compiles as fast.
LIGHTER = {"cnn": {"lanes": 4, "stages": 2}, "mnga --preset colour": {"lanes": 2}}
# Hysteresis is far quicker in a linker than in a loop, whose time grows with a chain's length.
LINKED = {"max_width": 1 << 14, "max_height": 1 << 13}
# But it slows each clock, so an engine that loops anyway gets one only for a larger image.
LINKED_LOOP_PIXELS = 1 << 20
# An event-driven simulator is for small images, and pays for all that is built.
SMALL = {"lanes": 2, "stages": 1, "max_width": 1024, "store": 1 << 16, "probes": True}


def _usual_sizing(engine: Engine, on: str) -> Mapping[str, int]:
    if engine.emulated:
        return COMPILED | {"lanes": 1, "stages": 1, "store": 1 << (18 if on == "rtl" else 10)}
    if on == "netlist":  # what the iCEBreaker would hold
        return shipped(engine.variant).get("5k", SMALL)
    lighter = LIGHTER.get(engine.variant) or LIGHTER.get(engine.name, {})
    return COMPILED | lighter if on == "rtl" else SMALL


def simulated_sizing(
    engine: Engine, on: str, shape: tuple[int, ...], chosen: dict[str, int]
) -> Sizing:
    """The sizing for a simulation. Choosing a stage for every iteration leaves out the loop."""
    values = {**_usual_sizing(engine, on), **chosen}
    chained = chosen.get("stages", -1) >= engine.limit and not (engine.spreads or engine.emulated)
    if chained and "store" not in chosen:
        values["store"] = 0
    plain = on == "rtl" and not chosen and not engine.emulated and not engine.circuit
    if engine.spreads and plain and Sizing.of(LINKED).holds(*shape):
        if not engine.limit:
            values |= LINKED | {"store": 0}
        elif prod(shape) > LINKED_LOOP_PIXELS:
            values |= LINKED | {"store": MAX_PIXELS}
    if not values["store"]:  # it takes no tiles, so it must hold the frame
        height, width = (1 << (side - 1).bit_length() for side in shape)
        values["max_width"] = max(values["max_width"], width)
        if engine.spreads:
            values["max_height"] = max(values.get("max_height", 1), height)
        values |= chosen
    sizing = Sizing.of(values)
    sizing.check_iterations(engine.limit)
    return sizing


@contextmanager
def open_hardware(
    engine: Engine,
    on: str,
    shape: tuple[int, ...],
    sizing: dict[str, int],
    port: str | None = None,
    waves: PathLike | None = None,
) -> Iterator[Tiler]:
    if on == "board" and sizing:
        raise InputError(f"{next(iter(sizing))} is fixed by the board's bitstream: leave it out")
    design = ImageDesign(engine, simulated_sizing(engine, on, shape, sizing))
    with connect(design, on, port, waves) as link:
        assert isinstance(link.design, ImageDesign)
        yield Tiler(ImageDriver(link, link.design, engine))
