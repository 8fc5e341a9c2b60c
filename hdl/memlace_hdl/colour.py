"""The front end of MNGA's colour preset: the grey filters three times over, and their mixers."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from amaranth import Mux, Value

from memlace_model import colour as model
from memlace_model.colour import CHANNELS
from memlace_model.front_end import PIXEL_BITS, ROUGHNESS_BITS
from memlace_model.mnga import Mnga
from memlace_model.sizing import Sizing
from memlace_model.statistics import VALUE_BITS
from memlace_model.window import Border

from . import front_end as filters
from .arithmetic import saturate, tree
from .beats import Beat
from .flow import Branch, Flow
from .front_end import MAGNITUDE_BITS, SECTOR_BITS, TEXTURE_BITS
from .pipeline import Pipeline, Pointwise
from .window import Stencil

BLEND_BITS = VALUE_BITS  # enough, since chroma is always smoothed well


class Mixer(Pointwise):
    """Base of the parts that work across the channels of each pixel."""

    def __init__(self, sizing: Sizing, source: dict[str, int], result: dict[str, int]) -> None:
        self.compact = sizing.compact
        super().__init__(Beat(sizing.lanes, source), Beat(sizing.lanes, result))

    def channels(self, step: str, shifts: tuple[int, ...] = (0, 0, 0)) -> list[list[Value]]:
        """For each lane, the three channels' values of a filter's plane."""
        lanes = zip(*(self.i.p[f"{name}_{step}"] for name in CHANNELS), strict=True)
        return [[v.shift_left(n) for v, n in zip(lane, shifts, strict=True)] for lane in lanes]


class Opponents(Mixer):
    """A packed ``pixel`` → the tone curve → ``luma``, ``red`` and ``blue``."""

    def __init__(self, sizing: Sizing) -> None:
        source = {"pixel": model.PRIMARIES * PIXEL_BITS}
        super().__init__(sizing, source, dict.fromkeys(CHANNELS, PIXEL_BITS))

    @staticmethod
    def tone(p: Pipeline, levels: list[Value]) -> list[Value]:
        def scaled(level: Value, slope: int) -> Value:
            terms = (level.shift_left(n) for n in range(slope.bit_length()) if slope >> n & 1)
            return reduce(lambda a, b: a + b, terms).shift_right(model.SLOPE_FRACTION)

        p.carry(past=[[level >= first for first, _, _ in model.TONE[1:]] for level in levels])
        lines = p.cut(line=[[scaled(v, slope) for _, slope, _ in model.TONE] for v in levels])
        toned = []
        for line, past in zip(lines, p.drop("past"), strict=True):
            value, *later = (v + offset for v, (_, _, offset) in zip(line, model.TONE, strict=True))
            for piece, chosen in zip(later, past, strict=True):
                value = Mux(chosen, piece, value)
            toned.append(value[:PIXEL_BITS])
        return p.register(tone=toned)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        count = model.PRIMARIES
        levels = [rgb.word_select(n, PIXEL_BITS) for rgb in self.i.p.pixel for n in range(count)]
        toned = self.tone(p, levels)
        red, green, blue = (toned[n::count] for n in range(count))
        p.carry(green=green)
        for name, primary in (("red", red), ("blue", blue)):
            p.carry(**{name: [(v + ~g)[1:] for v, g in zip(primary, green, strict=True)]})
        sides = p.cut(sides=[(r + b)[1:] for r, b in zip(red, blue, strict=True)])
        luma = [(side + g)[1:] for side, g in zip(sides, p.drop("green"), strict=True)]
        return {"luma": luma, "red": p["red"], "blue": p["blue"]}


class Blend(Mixer):
    """The channels' gradients → one ``magnitude``, and the ``sector`` of the strongest."""

    def __init__(self, sizing: Sizing) -> None:
        steps = {"magnitude": MAGNITUDE_BITS, "sector": SECTOR_BITS}
        source = {f"{name}_{step}": bits for name in CHANNELS for step, bits in steps.items()}
        super().__init__(sizing, source, steps | {"magnitude": BLEND_BITS})

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        p.carry(sectors=self.channels("sector"))
        lengths = p.cut(length=self.channels("magnitude", model.GRADIENT_SHIFTS))
        p.carry(wins=[[y >= r, y >= b, r >= b] for y, r, b in lengths])
        terms = p.register(term=[[luma, red + blue] for luma, red, blue in lengths])
        contests = zip(p.drop("wins"), p.drop("sectors"), strict=True)
        return {
            "magnitude": [(luma + chroma)[:BLEND_BITS] for luma, chroma in terms],
            "sector": [
                Mux(over_red & over_blue, luma, Mux(red_over_blue, red, blue))
                for (over_red, over_blue, red_over_blue), (luma, red, blue) in contests
            ],
        }


class Clutter(Mixer):
    """The channels' roughness → one ``roughness``, saturated."""

    def __init__(self, sizing: Sizing) -> None:
        source = {f"{name}_roughness": ROUGHNESS_BITS for name in CHANNELS}
        super().__init__(sizing, source, {"roughness": ROUGHNESS_BITS})

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        totals = tree(p, self.channels("roughness", model.ROUGHNESS_SHIFTS))
        return {"roughness": [saturate(n, ROUGHNESS_BITS) for n in totals]}


class WideRidge(filters.Ridge):
    """Ridge, for the wider ``magnitude`` of a Blend."""

    def __init__(self, sizing: Sizing) -> None:
        wide = {"magnitude": BLEND_BITS}
        planes = wide | {"sector": SECTOR_BITS}, wide | {"ridge": 1}
        Stencil.__init__(self, sizing, *planes, 1, Border.REPLICATE)


class WidePatch(Stencil):
    """``roughness`` → ``patch``: a 64th of its sum over each 9×9 window."""

    def __init__(self, sizing: Sizing) -> None:
        planes = {"roughness": ROUGHNESS_BITS}, {"patch": TEXTURE_BITS}
        super().__init__(sizing, *planes, model.PATCH_RADIUS, Border.REPLICATE)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        rows = p.cut(row=self.rows(p))
        bits = (len(rows) << ROUGHNESS_BITS).bit_length()
        down = [total[:bits] for total in tree(p, list(zip(*rows, strict=True)))]
        (strip,) = self.columns(p, down)
        totals = tree(p, self.around(strip))
        return {"patch": [total[model.PATCH_SHIFT :][:TEXTURE_BITS] for total in totals]}


class WideTexture(filters.Texture):
    """Texture, from patches that lie further out."""

    def __init__(self, sizing: Sizing) -> None:
        planes = {"patch": TEXTURE_BITS}, {"texture": TEXTURE_BITS}
        Stencil.__init__(self, sizing, *planes, model.PATCH_OFFSET, Border.REPLICATE)


def front_end(flow: Flow, pixels: Branch, engine: Mnga) -> Branch:
    """Packed pixels → ``magnitude``, ``ridge`` and, if the engine wants it, ``texture``."""
    sizing = flow.sizing
    luma, chroma = flow.fork(flow.add(Opponents(sizing), pixels))
    branches = luma, *flow.fork(chroma)
    gradients, roughnesses = [], []
    for name, branch, sigma in zip(CHANNELS, branches, model.sigmas(engine.sigma), strict=True):
        steps = ("median", "smooth", "magnitude", "sector", "roughness")
        names = {step: f"{name}_{step}" for step in steps} | {"pixel": name}
        if engine.median:
            branch = flow.add(filters.Median(sizing), branch, **names)
            names["pixel"] = names["median"]
        if engine.textured:
            branch, sharp = flow.fork(branch)
            roughnesses.append(flow.add(filters.Roughness(sizing), sharp, **names))
        branch = flow.add(filters.Smooth(sigma, sizing), branch, **names)
        gradient = filters.Gradient(filters.SMOOTH_BITS, sizing)
        gradients.append(flow.add(gradient, branch, **names, grey=names["smooth"]))

    def mixed(mixer: Mixer, channels: list[Branch]) -> Branch:
        return flow.add(mixer, reduce(flow.join, channels[::-1]))

    planes = flow.add(WideRidge(sizing), mixed(Blend(sizing), gradients))
    if not engine.textured:
        return planes
    patches = flow.add(WidePatch(sizing), mixed(Clutter(sizing), roughnesses))
    return flow.join(planes, flow.add(WideTexture(sizing), patches))
