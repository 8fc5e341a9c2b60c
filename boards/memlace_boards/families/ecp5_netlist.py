"""Two edits that Yosys lacks, which make an ECP5 netlist faster and leave its function alone."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any, TypeAlias

Cell: TypeAlias = dict[str, Any]
Netlist: TypeAlias = dict[str, Any]  # a module of Yosys's JSON

FANOUT = 64  # the loads that one copy of a cell drives
WIDEST = 36  # a block RAM of this width gives half of its word on the other port's pins


def _loads(netlist: Netlist) -> Mapping[int, list[tuple[str, str]]]:
    """For each net, the (cell, pin) that read it. A port of the netlist reads as cell ""."""
    loads = defaultdict(list)
    for name, cell in netlist["cells"].items():
        for pin, nets in cell["connections"].items():
            if cell["port_directions"][pin] == "input":
                for net in nets:
                    loads[net].append((name, pin))
    for name, port in netlist["ports"].items():
        for net in port["bits"]:
            loads[net].append(("", name))
    return loads


def unused_net(netlist: Netlist) -> int:
    """A number above those of all the nets."""
    return 1 + max(n for net in netlist["netnames"].values() for n in net["bits"] if n != str(n))


def _plain_enable(cell: Cell | None, pin: str, clock: list[int]) -> int | str | None:
    """The enable of a flip-flop that only takes ``pin``, and starts at 0; else None."""
    if cell is None or (cell["type"], pin) != ("TRELLIS_FF", "DI"):
        return None
    wires, modes = cell["connections"], {k: v.strip() for k, v in cell["parameters"].items()}
    usual = modes["CLKMUX"], modes["LSRMUX"], modes["REGSET"], wires["LSR"], wires["CLK"]
    if usual != ("CLK", "LSR", "RESET", ["0"], clock):
        return None
    return {"1": "1", "CE": wires.get("CE", ["1"])[0]}.get(modes["CEMUX"])


def use_output_registers(netlist: Netlist) -> None:
    """Where a block RAM's word goes only to flip-flops, use its own, which is 5 ns sooner."""
    cells, loads = netlist["cells"], _loads(netlist)
    for ram in [cell for cell in cells.values() if cell["type"] == "DP16KD"]:
        wires, modes = ram["connections"], ram["parameters"]
        wide = int(modes["DATA_WIDTH_B"], 2) == WIDEST
        for port, sides in [("B", "AB")] if wide else [("A", "A"), ("B", "B")]:
            outputs = [pin for pin in wires if pin.startswith("DO") and pin[2] in sides]
            readers = {pin: loads[wires[pin][0]] for pin in outputs if loads[wires[pin][0]]}
            enables = {
                _plain_enable(cells.get(name), pin, wires[f"CLK{port}"]) if not others else None
                for (name, pin), *others in readers.values()
            }
            if len(enables) != 1 or None in enables or wires[f"RST{port}"] != ["0"]:
                continue
            for pin, [(name, _)] in readers.items():
                wires[pin] = cells.pop(name)["connections"]["Q"]
            for side in sides:
                modes[f"REGMODE_{side}"], wires[f"OCE{side}"] = "OUTREG", list(enables)


def copy_busy_cells(netlist: Netlist) -> None:
    """Give each group of a reset's or a stall's many loads a driver that can be placed nearby.

    Cells are named after their place in the design, so those that sort together belong together.
    """
    _copy_busy(netlist, "LUT4", "Z")
    _copy_busy(netlist, "TRELLIS_FF", "Q")


def _copy_busy(netlist: Netlist, kind: str, output: str) -> None:
    cells, loads = netlist["cells"], _loads(netlist)
    fresh = count(unused_net(netlist))
    copies = {}
    for name, cell in cells.items():
        if cell["type"] != kind:
            continue
        (net,) = cell["connections"][output]
        readers = sorted(load for load in loads[net] if load[0])
        for start in range(0, len(readers) - 3 * FANOUT // 2, FANOUT):
            copy = f"{name}_copy{start // FANOUT}"
            copies[copy] = cell, (new := next(fresh))
            netlist["netnames"][f"{copy}_out"] = {"hide_name": 0, "bits": [new], "attributes": {}}
            for reader, pin in readers[start : start + FANOUT]:
                wires = cells[reader]["connections"]
                wires[pin] = [new if n == net else n for n in wires[pin]]
    for copy, (cell, new) in copies.items():
        cells[copy] = cell | {"connections": cell["connections"] | {output: [new]}}
