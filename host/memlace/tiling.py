"""Images of any size on a core of a fixed size."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm

import numpy as np

from memlace_hdl.image_driver import ImageDriver
from memlace_model.errors import InputError
from memlace_model.machine import Outcome
from memlace_model.progress import progress
from memlace_model.statistics import mean
from memlace_model.tiles import Tile, spans, tiles
from memlace_model.window import Plane, Planes

# Moving a tile to the core and back costs about as much as this many iterations on it.
TRANSFER_COST = 32
FIRST_ROUND = 16


@dataclass
class Tiler:
    """Runs whole images through ``driver``, in overlapping tiles if they do not fit.

    A round runs each tile for as many iterations as its halo keeps exact. The interiors then
    make a whole state again, from which the next round's tiles are cut.
    """

    driver: ImageDriver

    @property
    def can_tile(self) -> bool:
        """Only a core with a frame store, and no linker, can be given tiles."""
        sizing = self.driver.design.sizing
        return bool(sizing.store) and not (sizing.linked and self.driver.engine.spreads)

    def takes(self, shape: tuple[int, ...]) -> bool:
        return self.can_tile or self.driver.design.sizing.holds(*shape)

    def run(self, image: Plane, means: Sequence[int] | None = None) -> Outcome:
        driver, engine = self.driver, self.driver.engine
        if engine.emulated or not self.can_tile or driver.design.sizing.holds(*image.shape):
            return driver.run(image, means)
        before = driver.cycles
        own = self.means(image)
        state, iterations = self.advance({"pixel": image}, range(engine.limit), means or own)
        ending = engine.ending(state[engine.result], iterations)
        return Outcome(state[engine.result], iterations, ending, own, driver.cycles - before)

    def means(self, image: Plane) -> tuple[int, ...]:
        """The frame means, from the sums that the core makes of each tile's interior."""
        if not self.driver.engine.measured:
            return ()
        _, parts = self._plan(image.shape, self.driver.engine.margin, 0)
        sums = [self.driver.measure(image[tile.outer], tile) for tile in parts]
        return tuple(mean(sum(plane), image.size) for plane in zip(*sums, strict=True))

    def advance(self, planes: Planes, span: range, means: Sequence[int]) -> tuple[Planes, int]:
        """Like ImageDriver.advance, but stops after the round in which the state becomes quiet."""
        engine, shape = self.driver.engine, next(iter(planes.values())).shape
        if engine.emulated:  # devices have a history, so their run is one job
            return self.driver.advance(planes, span, means)
        index, iterations = span.start, 0
        if engine.spreads and "pixel" in planes:
            planes = self._spread(planes, means)
            if not span:
                return planes, 0
        while True:
            # A round cannot end early, so rounds grow only as the run proves to be long.
            wanted = min(span.stop - index, max(FIRST_ROUND, index))
            count, parts = self._plan(shape, engine.margin if "pixel" in planes else 0, wanted)
            planes, busy = self._round(planes, parts, range(index, index + count), means)
            index, iterations = index + count, max(iterations, busy)
            if index == span.stop or index - max(iterations, span.start) >= engine.patience:
                return planes, iterations

    def _spread(self, pixels: Planes, means: Sequence[int]) -> Planes:
        """The first state of an engine that spreads: revisit tiles until no halo brings news."""
        engine, shape = self.driver.engine, pixels["pixel"].shape
        # The front end is wrong near a tile's border, and that must not spread to the interior.
        # A core that watches no pixels spreads for just one pass, which this halo absorbs.
        halo = engine.margin + self.driver.design.sizing.stages * engine.reach
        _, parts = self._plan(shape, halo, 0)
        state, _ = self._round(pixels, parts, range(0), means, watch=False)
        seen: dict[int, Planes] = {}
        news = True
        while news:
            news = False
            for n, tile in enumerate(parts):
                cut = {name: plane[tile.outer] for name, plane in state.items()}
                if n not in seen or any((seen[n][name] != cut[name]).any() for name in cut):
                    for name, part in self.driver.advance(cut, range(0), means, tile)[0].items():
                        cut[name][tile.interior] = part[tile.interior]
                    seen[n], news = {name: plane.copy() for name, plane in cut.items()}, True
        return state

    def _round(
        self,
        planes: Planes,
        parts: list[Tile],
        span: range,
        means: Sequence[int],
        watch: bool = True,
    ) -> tuple[Planes, int]:
        shape = next(iter(planes.values())).shape
        state: Planes = {}
        iterations = 0
        with progress(f"running {len(parts)} tiles", len(parts)) as report:
            for done, tile in enumerate(parts):
                cut = {name: plane[tile.outer] for name, plane in planes.items()}
                watched = tile if watch else tile.hollow
                result, busy = self.driver.advance(cut, span, means, watched)
                iterations = max(iterations, busy)
                for name, part in result.items():
                    if name not in state:
                        state[name] = np.empty(shape, part.dtype)
                    state[name][tile.inner] = part[tile.interior]
                report(done + 1)
        return state, iterations

    def _plan(self, shape: tuple[int, ...], margin: int, wanted: int) -> tuple[int, list[Tile]]:
        """The iterations in a round, up to ``wanted``, and its tiles, for the least work in all."""
        engine, sizing = self.driver.engine, self.driver.design.sizing
        align = lcm(engine.period, sizing.lanes)
        if not sizing.store or sizing.holds(*shape):
            return wanted, tiles(shape, (shape[0], shape[1]), 0)
        widest = min(shape[1], sizing.max_width)
        plans = []
        for count in {min(wanted, 1 << n) for n in range(wanted.bit_length() + 1)}:
            halo = margin + count * engine.reach
            for columns in {max(1, widest * n // 8) for n in range(1, 9)}:
                rows = min(sizing.max_height, sizing.store // sizing.lanes // sizing.beats(columns))
                cuts = spans(shape[0], rows, halo), spans(shape[1], columns, halo, align)
                height, width = (sum(s.stop - s.start for s, _ in cut) for cut in cuts)
                if height * width:
                    rounds = -(-wanted // count) if count else 1
                    work = height * width * rounds * (count + TRANSFER_COST)
                    plans.append((work, count, (rows, columns), halo))
        if not plans:
            raise InputError(
                f"this core is too small to cut a {shape[1]}×{shape[0]} image into tiles"
            )
        _, count, most, halo = min(plans)
        return count, tiles(shape, most, halo, align)
