"""The jobs by which an image core's speed is measured."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from PIL import Image

from memlace_hdl.image_core import FRAME_BITS, ImageDesign
from memlace_hdl.image_driver import ImageDriver
from memlace_hdl.link import Link
from memlace_model import machine
from memlace_model.errors import ToolError
from memlace_model.sizing import Sizing
from memlace_model.window import Plane

from .images import DEMO_IMAGE, read_image

FULL_HD = (1080, 1920)
FRAMES = 3
# Frames overlap in a core with no loop. It is sent this much, to dwarf the first one's latency.
VIDEO_CYCLES, VIDEO_PIXELS = 4_000_000, 12_000_000


@dataclass(frozen=True)
class Work:
    """``amount`` of ``unit`` was done in ``cycles``, by the ``job`` described."""

    amount: int
    unit: str
    cycles: int
    job: str
    still_cycles: int | None = None  # for the same amount as separate still images

    def per_second(self, mhz: float) -> float:
        return self.amount * mhz * 1e6 / self.cycles

    def still_per_second(self, mhz: float) -> float | None:
        return self.still_cycles and self.amount * mhz * 1e6 / self.still_cycles


def sample_frame(height: int, width: int) -> Plane:
    photograph = Image.fromarray(read_image(DEMO_IMAGE).pixels)
    return np.asarray(photograph.resize((width, height), Image.Resampling.BICUBIC))


def _largest_frame(sizing: Sizing) -> tuple[int, int]:
    """1080p, or as much of it as the core holds: a square, if that must fit a store."""
    frame = min(sizing.max_height, FULL_HD[0]), min(sizing.max_width, FULL_HD[1])
    if sizing.holds(*frame):
        return frame
    side = min(sizing.max_width, sizing.max_height, isqrt(sizing.max_pixels), FULL_HD[0])
    while side > 1 and not sizing.holds(side, side):
        side -= 1
    return side, side


def video(link: Link, engine: machine.Engine, image: Plane | None) -> Work:
    """A still, and then the same frame back to back, from the first word in to the last out."""
    assert isinstance(link.design, ImageDesign)
    frame = sample_frame(*_largest_frame(link.design.sizing)) if image is None else image
    part, pixels = engine.parts()[0].bind(frame)
    driver = ImageDriver(link, link.design, part)
    still = driver.run(pixels)
    before = driver.cycles
    most = min(VIDEO_CYCLES // before, VIDEO_PIXELS // pixels.size, (1 << FRAME_BITS) - 1)
    frames = FRAMES if link.design.sizing.store else max(FRAMES, most)
    results = driver.stream([pixels] * frames)
    expected = machine.run(part, pixels)
    if not still.agrees_with(expected) or any((r != expected.result).any() for r in results):
        raise ToolError("the core does not match the model, so its speed means nothing")
    job = f"{frames} frames of {frame.shape[1]}×{frame.shape[0]} video"
    amount = frames * part.work(pixels.size, expected.iterations)
    return Work(amount, part.unit, driver.cycles - before, job, frames * before)
