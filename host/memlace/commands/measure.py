"""report a core's speed and area on a board's chip"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from ..chips import measure
from ..images import read_image
from .options import add_board, chosen_design, design_parsers, given
from .output import Exit, describe_utilization, emit


def declare(parser: ArgumentParser) -> None:
    for child in design_parsers(parser):
        child.add_argument("image", nargs="?", metavar="IMAGE", help="default: a photograph")
        add_board(child)
        purpose = "take the size that is made for speed, not the one that ships"
        child.add_argument("--fastest", action="store_true", help=purpose)
        child.add_argument("--placement-seed", type=int, default=1, metavar="N")


def main(options: Namespace) -> Exit:
    parameters, sizing = chosen_design(options)
    image = read_image(options.image) if options.image else None
    choices = {"fastest": options.fastest, "placement_seed": options.placement_seed}
    choices["keep"] = given(options, type(parameters))
    found = measure(parameters, options.board, image, **choices, **sizing)
    settings = {**found.sizing, **found.replaced}
    lines = [
        f"{found.per_second / 1e6:,.4g} million {found.unit} a second on {options.board}",
        f"  {found.job} in {found.cycles:,} simulated cycles, at a routed {found.fmax_mhz} MHz",
        "  " + ", ".join(f"{name} {value}" for name, value in settings.items()),
        "  " + describe_utilization(found.utilization),
    ]
    if found.still_per_second:
        lines.insert(2, f"  {found.still_per_second / 1e6:,.4g} million a second on still images")
    emit(options, asdict(found), "\n".join(lines))
    return Exit.SUCCESS
