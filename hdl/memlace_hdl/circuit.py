"""What an engine supplies to become a core."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from amaranth import ShapeLike
from amaranth.lib import wiring

from memlace_model.machine import Engine
from memlace_model.sizing import Sizing

from .flow import Branch, Flow
from .registers import parameter_shapes
from .stage import Stage

E = TypeVar("E", bound=Engine)


@dataclass(frozen=True)
class Circuit(ABC, Generic[E]):
    """The hardware twin of an Engine. Its structure is built in, and its registers are not."""

    engine: E
    sizing: Sizing

    # A long chain crosses the chip, so its settings are registered afresh for this many stages.
    hop: ClassVar[int] = 4

    @property
    @abstractmethod
    def state(self) -> Mapping[str, ShapeLike]:
        """The planes that pass from one iteration to the next."""

    @property
    def settings(self) -> Mapping[str, ShapeLike]:
        """The registers that take the engine's ``register_values``."""
        return parameter_shapes(self.engine)

    def prepare(self, engine: E) -> Iterable[tuple[str, Any]]:
        """Any (register, value) to write before ``engine`` runs. May refuse to run it."""
        return ()

    @property
    def stages(self) -> int:
        return self.sizing.stages

    def linker(self) -> wiring.Component | None:
        """For an engine that spreads, a new part that does all of that."""
        return None

    @abstractmethod
    def front_end(self, flow: Flow, pixels: Branch) -> Branch:
        """Add to ``flow`` the parts that turn the plane ``pixel`` into the first state."""

    @abstractmethod
    def stage(self) -> Stage:
        """A new part that performs one iteration."""
