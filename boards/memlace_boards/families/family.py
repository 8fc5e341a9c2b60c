"""The interface of a chip family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias, TypeVar

from amaranth import Elaboratable, Module, Signal, Value
from amaranth.lib import io

from memlace_hdl.multiplier import Multiplier
from memlace_hdl.ram import Ram
from memlace_model.errors import InputError

T = TypeVar("T")
Edit: TypeAlias = Callable[[dict[str, Any]], None]


class Family(ABC):
    """The tools read ``top.il``, ``top.json`` and the platform's constraints from their folder."""

    synthesis: ClassVar[Sequence[str]]  # Yosys commands
    placer: ClassVar[str]
    routed: ClassVar[str]  # the name of the placer's output
    bitstream: ClassVar[str]  # the name of the packer's output
    resources: ClassVar[Mapping[str, str]]  # nextpnr's names, and ours

    @abstractmethod
    def place_arguments(self, platform: Any) -> list[str]: ...

    @abstractmethod
    def pack_command(self, platform: Any) -> list[str]: ...

    @abstractmethod
    def pll(self, m: Module, platform: Any, mhz: float, clock: Signal, locked: Signal) -> None:
        """Drive ``clock`` at ``mhz`` from the platform's default clock."""

    def edits(self, platform: Any) -> Sequence[Edit]:
        """What to do to the netlist, as Yosys's JSON, before it is placed."""
        return ()

    def ram(self, ram: Ram) -> Elaboratable | None:
        """A special memory for ``ram``, or None to leave it to synthesis."""
        return None

    def multiplier(self, unit: Multiplier) -> Elaboratable | None:
        """Likewise for a multiplier."""
        return None


def first_setting(settings: Iterable[T], mhz: float) -> T:
    for setting in settings:
        return setting
    raise InputError(f"the PLL cannot make {mhz:g} MHz from this board's oscillator")


def oscillator(m: Module, platform: Any) -> Value:
    m.submodules.oscillator = pin = io.Buffer("i", platform.request(platform.default_clk, dir="-"))
    return pin.i
