"""What each command of a sweep does. A setting that names something comes as a tuple of Sources."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from memlace_model import machine
from memlace_model.cnn import Cnn
from memlace_model.device_file import find_device
from memlace_model.devices import Device
from memlace_model.errors import InputError
from memlace_model.genetic import Genetic
from memlace_model.learning import Learning, LearningSizing
from memlace_model.non_idealities import NonIdealities
from memlace_model.toml_file import suggestion
from memlace_model.window import Plane

from .. import api, chips
from ..designs import ENGINES, find_design
from ..images import Picture, read_image, write_image
from ..learning import learn
from ..optimization import find_problem, optimize
from ..scoring import full_score
from ..truths import read_truths
from .settings import IDEAL, names_files, taken
from .subject import CLEAN, Exposure, Subject

Values: TypeAlias = Mapping[str, Any]
Results: TypeAlias = dict[str, Any]


def _subject(values: Values) -> Subject:
    return Subject.of(taken(values, Subject))


def _expose(values: Values) -> Exposure:
    return _subject(values).expose(*values["image"])


def _device(values: Values) -> Device | None:
    if (name := values.get("device", [IDEAL])[0]) == IDEAL:
        return None
    device, changes = find_device(name), taken(values, NonIdealities)
    return replace(device, non_idealities=replace(device.non_idealities, **changes))


def _design(values: Values, key: str) -> tuple[Any, dict[str, Any]]:
    """A design's parameters, and the sizing that was chosen."""
    recipe = find_design(*values[key])
    given, specs = taken(values, recipe.parameters), recipe.parameters.specs()
    for name, value in given.items():
        if name == "device":
            given[name] = _device(values)
        elif specs[name].form == "IMAGE":
            given[name] = _subject(values).cropped(read_image(*value).pixels)
        elif names_files(specs[name]) and len(value) == 1:
            (given[name],) = value
    return recipe.parameters.of(given), taken(values, recipe.sizing)


def _truths(values: Values, exposure: Exposure) -> list[Plane]:
    if "truth" not in values:
        return [] if exposure.outlines is None else [exposure.outlines]
    if isinstance(name := values["truth"][0], str):
        return [api.run(ENGINES[name](), exposure.clean).output > 0]
    return [_subject(values).cropped(truth) for truth in read_truths(values["truth"])]


def _plane(engine: machine.Engine, picture: Picture, name: str, edges: Plane) -> Results:
    """The mean and spread of one of the model's front-end planes, on and off the edges."""
    planes = machine.filtered(*engine.parts()[0].bind(picture.seen_by(engine)))
    if name not in planes:
        raise InputError(f"{engine.name} has no plane {name!r}: {suggestion(name, planes)}")
    parts = {"edge": planes[name][edges], "other": planes[name][~edges]}
    return {
        f"{kind}_{what}": float(measure(part)) if part.size else None
        for what, measure in (("mean", np.mean), ("sd", np.std))
        for kind, part in parts.items()
    }


def _map(values: Values, out: Path) -> Results:
    (engine, sizing), exposure = _design(values, "engine"), _expose(values)
    truths, results = _truths(values, exposure), Results()
    if values.get("command") == "compare":
        found = api.compare(engine, exposure.picture, values.get("on", "rtl"), **sizing)
        result = found.hardware or found.model
        results = {"mismatches": found.mismatches, "cause": found.cause}
    else:
        result = api.run(engine, exposure.picture, values.get("on", "model"), **sizing)
    write_image(out / "map.png", result.output)
    # A cellular network draws in black.
    edges = result.output < 128 if isinstance(engine, Cnn) else result.output >= 128
    results |= {name: getattr(result, name) for name in ("iterations", "converged", "cycles")}
    results["edges"] = int(edges.sum())
    if truths:
        results |= full_score(edges, truths, values.get("tolerance")).record()
    if "plane" in values:
        results |= _plane(engine, exposure.picture, values["plane"], edges)
    return results


def _target(values: Values, exposure: Exposure) -> Plane:
    (target,) = values["target"]
    if target == CLEAN:
        return exposure.clean.pixels
    if isinstance(target, str) or target.suffix.lower() == ".toml":
        return api.run(Cnn(template=target), exposure.picture).output
    return _subject(values).cropped(read_image(target).pixels)


def _learn(values: Values, out: Path) -> Results:
    exposure, learning = _expose(values), Learning.of(taken(values, Learning))
    choices = {"device": _device(values), **taken(values, LearningSizing)}
    pair = exposure.picture.pixels, _target(values, exposure)
    learned = learn(*pair, learning, values.get("on", "model"), **choices)
    learned.save(out / "template.toml")
    names = "reached", "cost", "evaluations", "wrong_pixels", "cycles"
    return {name: getattr(learned, name) for name in names} | {"fitness": 1 - learned.cost}


def _optimize(values: Values, out: Path) -> Results:
    defined = find_problem(str(*values["problem"]))
    problem = defined["PROBLEM"]
    problem = replace(problem, tolerance=values.get("tolerance", problem.tolerance))
    ga = replace(defined.get("GA", Genetic()), **taken(values, Genetic))
    on = values.get("on", "model")
    best = optimize(problem, ga, on, device=_device(values), unit=defined.get("UNIT"))
    names = "solved", "value", "cost", "evaluations", "cycles"
    results = {name: getattr(best, name) for name in names} | {"best": json.dumps(best.genes)}
    return results | (asdict(best.tally) if best.tally else {})


def _on_chip(values: Values, out: Path) -> Results:
    (design, sizing), (board,) = _design(values, "design"), values["board"]
    choices = sizing | {
        k: values[k] for k in ("placement_seed", "clock_mhz", "fastest") if k in values
    }
    found: chips.Build | chips.Measurement
    if values["command"] == "build":
        found, results = chips.build(design, board, out, **choices), {}
    else:
        image = _expose(values).picture if "image" in values else None
        found = chips.measure(design, board, image, keep=values, **choices)
        results = {"per_second": found.per_second, "work": found.unit, "cycles": found.cycles}
    used = {name: count["used"] for name, count in found.utilization.items()}
    return {"fmax_mhz": found.fmax_mhz, **results, **used}


# Each returns its results, and may leave one file in the folder that it is given.
JOBS: Mapping[str, Callable[[Values, Path], Results]] = {
    "run": _map,
    "compare": _map,
    "learn": _learn,
    "optimize": _optimize,
    "measure": _on_chip,
    "build": _on_chip,
}
