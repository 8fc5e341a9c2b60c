"""The cellular neural network as a circuit of the iteration machine."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from amaranth import ShapeLike

from memlace_model.cnn import Cnn
from memlace_model.errors import InputError

from .cell_array import CellArray, setting_shapes
from .cells import Feedforward, Levels
from .circuit import Circuit
from .euler_step import EulerStep
from .flow import Branch, Flow
from .stage import Stage
from .sum_table import entries, entry_layout


class CnnCircuit(Circuit[Cnn]):
    hop = 1  # its stages are large

    @cached_property
    def array(self) -> CellArray:
        engine = self.engine
        if engine.fixed:
            return CellArray(engine.words, self.sizing, engine.cells, engine.fewest_turns)
        return CellArray(engine.words, self.sizing)

    @property
    def state(self) -> Mapping[str, ShapeLike]:
        return self.array.cell

    @property
    def settings(self) -> Mapping[str, ShapeLike]:
        if self.engine.fixed:
            return super().settings
        words = self.engine.words
        tables = {"entry": entry_layout(words.coefficient_bits)} if self.sizing.tables else {}
        return {**super().settings, **setting_shapes(words), **tables}

    def prepare(self, engine: Cnn) -> Iterator[tuple[str, Any]]:
        if self.engine.fixed and engine.built_in != self.engine.built_in:
            raise InputError(f"this core is fixed to {self.engine.built_in}, not {engine.built_in}")
        if self.engine.fixed and engine.fewest_turns < self.engine.fewest_turns:
            raise InputError(f"this core is fixed to {self.engine.fewest_turns} turns or more")
        if "entry" in self.settings:
            yield from (("entry", entry) for entry in entries(engine.cells.feedback))

    def front_end(self, flow: Flow, pixels: Branch) -> Branch:
        return flow.add(Feedforward(self.array), flow.add(Levels(self.array), pixels))

    def stage(self) -> Stage:
        return EulerStep(self.array)
