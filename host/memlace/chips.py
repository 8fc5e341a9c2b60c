"""Designs on a board's chip: bitstreams, virtual boards, speed and area."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from memlace_model.parameters import Parameters

from .files import PathLike, replacing
from .images import as_picture

Utilization = Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class Measurement:
    """``per_second`` is a simulated ``job``'s work, over its ``cycles``, times ``fmax_mhz``."""

    fmax_mhz: float
    cycles: int
    utilization: Utilization
    per_second: float
    unit: str
    job: str
    still_per_second: float | None
    sizing: Mapping[str, Any]
    replaced: Mapping[str, Any]  # the parameters that the size has changed


@dataclass(frozen=True)
class Build:
    """A bitstream that runs at ``clock_mhz``. Timing analysis allows up to ``fmax_mhz``."""

    bitstream: Path
    clock_mhz: float
    fmax_mhz: float
    utilization: Utilization
    sizing: Mapping[str, Any]


def build(
    parameters: Parameters,
    board: PathLike,
    out: PathLike = "build",
    *,
    clock_mhz: float | None = None,
    placement_seed: int | None = None,
    program: bool = False,
    **sizing: int,
) -> Build:
    """Put a design behind the serial link, and write its bitstream in the folder ``out``."""
    from memlace_boards import bitstream

    from .fitting import fit

    fitted = fit(parameters, board, False, (), **sizing)
    design, chip = fitted.design, fitted.board
    if clock_mhz is not None:
        chip = replace(chip, clock_mhz=clock_mhz)
    path = Path(out, f"{design.name}-{chip.name}{Path(chip.family.bitstream).suffix}")
    with replacing(path) as partial:
        built = bitstream.build(design, chip, placement_seed)
        partial.write_bytes(built.path.read_bytes())
    if program:
        bitstream.program(path, chip)
    fmax, utilization = built.placement.fmax_mhz, built.placement.utilization
    return Build(path, chip.clock_mhz, fmax, utilization, design.sizing.build_values())


def emulate(
    parameters: Parameters, board: PathLike, announce: Callable[[str], None] = print, **sizing: int
) -> None:
    """Serve what ``build`` would make, until interrupted. ``announce`` is given the port's name."""
    from memlace_sim import virtual_board

    from .fitting import fit

    fitted = fit(parameters, board, False, (), **sizing)
    virtual_board.VirtualBoard(virtual_board.build(fitted.design, fitted.board)).serve(announce)


def measure(
    parameters: Parameters,
    board: PathLike,
    image: ArrayLike | None = None,
    *,
    fastest: bool = False,
    keep: Collection[str] = (),
    placement_seed: int = 1,
    **sizing: int,
) -> Measurement:
    """Place and route a core alone on a board's chip, and simulate a job on the same RTL.

    The core has the size that ``build`` ships or, with ``fastest``, the one that is made for speed.
    That may replace parameters that have their defaults, but for those named in ``keep``.
    """
    from memlace_boards.isolated import place_alone

    from .fitting import fit

    fitted = fit(parameters, board, fastest, keep, **sizing)
    work = fitted.work(None if image is None else as_picture(image).seen_by(parameters))
    placement = place_alone(fitted.design, fitted.board, placement_seed)
    return Measurement(
        fmax_mhz=placement.fmax_mhz,
        cycles=work.cycles,
        utilization=placement.utilization,
        per_second=work.per_second(placement.fmax_mhz),
        unit=work.unit,
        job=work.job,
        still_per_second=work.still_per_second(placement.fmax_mhz),
        sizing=fitted.design.sizing.build_values(),
        replaced=fitted.replaced,
    )
