"""MNGA in hardware: selection once, then crossover and mutation in every generation."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Value
from amaranth.lib import data

from memlace_model.mnga import PENALTY_SHIFT, START_RATE, TEXTURE_SHIFT, Mnga
from memlace_model.sizing import Sizing

from . import colour
from . import front_end as filters
from .arithmetic import below, least
from .beats import Beat
from .circuit import Circuit
from .flow import Branch, Flow
from .generation import POPULATION, Generation
from .pipeline import Pipeline, Pointwise
from .random import RANDOM_PORTS, RATE, chance, draw
from .stage import Stage
from .statistics import LEVEL_BITS


class Selection(Pointwise):
    """The front end's planes and a threshold → the first population."""

    def __init__(self, planes: Mapping[str, Any], fertile_shift: int, sizing: Sizing) -> None:
        self.fertile_shift = fertile_shift
        self.lanes, self.planes, self.compact = sizing.lanes, planes, sizing.compact
        source = Beat(self.lanes, planes, levels=data.ArrayLayout(LEVEL_BITS, 1))
        super().__init__(source, Beat(self.lanes, POPULATION), **RANDOM_PORTS)

    def compute(self, p: Pipeline) -> Mapping[str, Any]:
        p.carry(threshold=self.i.p.levels[0], **{name: self.i.p[name] for name in self.planes})
        p.cut()
        if "contrast" in self.planes:
            fertile = fittest = Cat(value >= p["threshold"] for value in p.drop("contrast"))
        else:
            fitness = self._fitness(p)
            ridge, threshold = p.drop("ridge").as_value(), p["threshold"]
            fertile = ridge & Cat(below(threshold >> self.fertile_shift, x) for x in fitness)
            fittest = ridge & Cat(below(threshold, x) for x in fitness)
        p.carry(fertile=fertile, fittest=fittest)
        draws = draw(p, self.lanes, self.seed, Const(0), self.origin)
        return {"alive": p.drop("fittest") & chance(draws, Const(START_RATE, RATE))}

    def _fitness(self, p: Pipeline) -> list[Value]:
        if "texture" not in self.planes:
            return list(p.drop("magnitude"))
        most = p["threshold"].shift_left(PENALTY_SHIFT)
        textures = [z.shift_left(TEXTURE_SHIFT) for z in p.drop("texture")]
        penalties = p.cut(penalty=[least(z, most)[: len(z)] for z in textures])
        pairs = zip(p.drop("magnitude"), penalties, strict=True)
        return p.register(fitness=[magnitude - penalty for magnitude, penalty in pairs])


class MngaCircuit(Circuit[Mnga]):
    state = POPULATION

    def front_end(self, flow: Flow, pixels: Branch) -> Branch:
        engine, settings = self.engine, flow.settings
        planes = (
            colour.front_end(flow, pixels, engine) if engine.colour else self._grey(flow, pixels)
        )
        recipe = (engine.measured[0], settings.fm, settings.floor, settings.threshold)
        planes = flow.measure(planes, [recipe])
        return flow.add(Selection(planes.shapes, engine.fertile_shift, self.sizing), planes)

    def _grey(self, flow: Flow, pixels: Branch) -> Branch:
        engine, sizing = self.engine, self.sizing
        if engine.median:
            pixels = flow.add(filters.Median(sizing), pixels).renamed(median="pixel")
        if engine.textured:
            pixels, sharp = flow.fork(pixels)
        planes = flow.add(filters.Smooth(engine.sigma, sizing), pixels)
        if engine.preset == "paper":
            planes = flow.add(filters.Contrast(sizing), planes)
        else:
            planes = flow.add(filters.Gradient(filters.SMOOTH_BITS, sizing), planes, grey="smooth")
            planes = flow.add(filters.Ridge(sizing), planes)
        if engine.textured:
            patches = flow.add(filters.Patch(sizing), flow.add(filters.Roughness(sizing), sharp))
            planes = flow.join(planes, flow.add(filters.Texture(sizing), patches))
        return planes

    def stage(self) -> Stage:
        return Generation(self.engine, self.sizing)
