"""How large a circuit is built. No result depends on it."""

from dataclasses import dataclass

from .errors import InputError
from .parameters import Parameters, sizing

MAX_PIXELS = 1 << 27


@dataclass(frozen=True, kw_only=True)
class Sizing(Parameters):
    """The size of an image core."""

    lanes: int = sizing(1, "pixels a clock", low=1, high=64)
    stages: int = sizing(1, "iterations in one pass over a frame", low=1, high=128)
    max_width: int = sizing(2048, "the widest frame, in pixels", low=1, high=MAX_PIXELS)
    max_height: int = sizing(MAX_PIXELS, "the tallest frame, in pixels", low=1, high=MAX_PIXELS)
    store: int = sizing(0, "pixels in the frame store; 0 for a core with no loop", high=MAX_PIXELS)
    fold: int = sizing(
        1, "taps that share a multiplier; one lane of smoothing folds whole", choices=(1, 3, 9)
    )
    tables: int = sizing(
        0, "lanes of a stage that look sums up in RAM, with no multiplier", high=64
    )
    compact: bool = sizing(False, "save area: few registers, and a beat every other clock")
    probes: bool = sizing(False, "let the host read every step of the front end")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tables > self.lanes:
            raise InputError(f"tables is {self.tables}, but there are only {self.lanes} lanes")
        if self.tables and self.fold > 1:
            raise InputError("tables work at a beat a clock, so fold must be 1")

    def beats(self, width: int) -> int:
        """The clocks that a row of ``width`` pixels takes."""
        return -(-width // self.lanes)

    @property
    def max_pixels(self) -> int:
        return min(self.max_width * self.max_height, self.store or MAX_PIXELS)

    @property
    def linked(self) -> bool:
        """Whether hysteresis is left to a linker, which holds a whole frame and so takes no tiles.

        A core with no loop needs one. One with the largest store is a simulation, and has room.
        """
        return not self.store or self.store == MAX_PIXELS >= self.max_width * self.max_height

    def holds(self, height: int, width: int) -> bool:
        """Whether a frame fits untiled. The store holds whole beats."""
        stored = not self.store or height * self.beats(width) <= self.store // self.lanes
        return stored and width <= self.max_width and height <= self.max_height

    def check_iterations(self, count: int) -> None:
        if not self.store and count > self.stages:
            raise InputError(
                f"a core of {self.stages} stages and no frame store cannot run {count}"
                " iterations: lower the limit, or raise stages"
            )
