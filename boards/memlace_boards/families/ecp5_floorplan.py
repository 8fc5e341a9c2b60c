"""A place for each DSP of a long chain on the ECP5-85F.

The placer gives DSPs the nearest free sites in turn, so when most are taken the last ones land
across the chip. That doubles the length of the wires, and then they cannot be routed.
"""

import re
from itertools import count

from .ecp5_netlist import Cell, Netlist, unused_net

FLOORPLANNED = "LFE5U-85F"
TOP, MIDDLE, BOTTOM = 10, 34, 58  # the rows of DSPs
BLOCKS = (*range(4, 59, 9), *range(69, 115, 9))  # the columns at which four DSPs of a row begin
NEIGHBOURS = 6
ROUTED_CONSTANTS = re.compile("CE|RST|SIGNED|SOURCE")  # the bitstream itself can tie any other pin


def _band(outer: int, middle: tuple[int, int]) -> list[str]:
    """From left to right, the sites of an outer row and two of each four in the middle row."""
    block = (outer, 0), (outer, 1), (MIDDLE, middle[0]), (outer, 4), (outer, 5), (MIDDLE, middle[1])
    return [f"X{x + n}/Y{y}/MULT18_{n}" for x in BLOCKS for y, n in block]


# There and back, so that a chain ends near its start, where the core's control is.
SITES = _band(TOP, (0, 4)) + _band(BOTTOM, (1, 5))[::-1]


def _natural(name: str) -> str:
    """Sorts step, step1, step2, step10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(8), name)


def line_up_dsps(netlist: Netlist) -> None:
    """If they need over half of the sites, spread the DSPs by name around a ring."""
    cells = netlist["cells"]
    names = sorted((name for name in cells if cells[name]["type"] == "MULT18X18D"), key=_natural)
    if len(SITES) // 2 < len(names) <= len(SITES):
        for n, name in enumerate(names):
            cells[name]["attributes"]["BEL"] = SITES[n * len(SITES) // len(names)]
        _tie_locally(netlist, names)


def _tie_locally(netlist: Netlist, names: list[str]) -> None:
    """Give neighbouring DSPs constants of their own. One net for all takes minutes to route."""
    cells, fresh = netlist["cells"], count(unused_net(netlist))
    for start in range(0, len(names), NEIGHBOURS):
        nets = {level: next(fresh) for level in "01"}
        for level, net in nets.items():
            cells[f"{names[start]}_tie{level}"] = _constant(level, net)
        for name in names[start : start + NEIGHBOURS]:
            wires = cells[name]["connections"]
            for pin in filter(ROUTED_CONSTANTS.match, wires):
                wires[pin] = [nets.get(net, net) for net in wires[pin]]


def _constant(level: str, net: int) -> Cell:
    return {
        "type": "LUT4",
        "parameters": {"INIT": 16 * level},
        "attributes": {},
        "port_directions": dict.fromkeys("ABCD", "input") | {"Z": "output"},
        "connections": {pin: ["0"] for pin in "ABCD"} | {"Z": [net]},
    }
