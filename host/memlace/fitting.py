"""A design at the size that suits a board's chip."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from memlace_boards import sizes
from memlace_boards.board import Board, find_board
from memlace_hdl.design import Design
from memlace_model.errors import InputError
from memlace_model.machine import Engine
from memlace_model.parameters import Parameters
from memlace_model.window import Plane

from .backends import connect
from .designs import DESIGNS, Recipe, engine_recipe, load
from .files import PathLike
from .workloads import Work


@dataclass(frozen=True)
class Fitted:
    parameters: Parameters
    recipe: Recipe
    design: Design
    board: Board
    replaced: Mapping[str, Any]

    def work(self, image: Plane | None = None) -> Work:
        """Simulate the design's typical job with the chip's memories, and check it."""
        with connect(self.design, "rtl", board=self.board) as link:
            return load(self.recipe.workload)(link, self.parameters, image)


def _recipe(parameters: Parameters) -> tuple[str, Recipe]:
    """A design's name in the tables of sizes, and its recipe."""
    if isinstance(parameters, Engine):
        return parameters.variant, engine_recipe(type(parameters))
    for name, recipe in DESIGNS.items():
        if type(parameters) is recipe.parameters:
            return name, recipe
    raise InputError(f"expected parameters such as memlace.Mnga(), not {parameters!r}")


def fit(
    parameters: Parameters,
    board: PathLike,
    fastest: bool = False,
    keep: Collection[str] = (),
    **sizing: Any,
) -> Fitted:
    """The size that ships or, if there is one, the ``fastest``, with the changes in ``sizing``.

    That size may replace parameters that have their defaults, but for those named in ``keep``.
    """
    (name, recipe), chip = _recipe(parameters), find_board(board)
    entry = sizes.FASTEST.get(name, {}).get(chip.size) if fastest else None
    entry = entry or sizes.shipped(name).get(chip.size)
    if entry is None:
        raise InputError(f"{name} is too large for {chip.name}")
    specs = parameters.specs()
    unset = [k for k in entry.keys() & specs if getattr(parameters, k) == specs[k].default]
    replaced = {k: entry[k] for k in sorted(unset) if k not in keep}
    parameters = replace(parameters, **replaced)
    usual = {k: entry[k] for k in entry.keys() - specs}
    return Fitted(parameters, recipe, recipe.make(parameters, usual | sizing), chip, replaced)
