"""Synthesis, placement and routing."""

import inspect
import json
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from amaranth import Elaboratable

from memlace_hdl.design import Design
from memlace_model.errors import ToolError

from . import tools, yosys
from .board import Board
from .cache import cached
from .families.family import Edit

Utilization = dict[str, dict[str, int]]

# The sizing options that most reduce each resource.
TO_LOWER = {"block_rams": "--max-width or --store", "sprams": "--store"}


@dataclass(frozen=True)
class Placement:
    """A routed design. ``utilization`` has each resource's ``used`` and ``available`` counts."""

    folder: Path
    fmax_mhz: float
    utilization: Utilization


def synthesis_commands(board: Board) -> list[str]:
    # A Ram never needs a word on the clock that writes it, so it needs no logic for that case.
    # Nor does it need initial contents, which a special memory could not have.
    return [
        yosys.READ,
        f"hierarchy -top {yosys.TOP}",
        "proc",
        "rename -hide w:*]",  # ABC9 would take an array's element, x[2], for bit 2 of x
        "delete a:ram_style %m t:$meminit_v2 %i",
        "memory_collect",
        "setparam -set RD_COLLISION_X_MASK 1'1 a:no_rw_check r:RD_PORTS=1 %i",
        "setparam -set RD_COLLISION_X_MASK 2'b11 a:no_rw_check r:RD_PORTS=2 %i",
        *board.family.synthesis,
    ]


def edit_netlist(path: Path, edits: Sequence[Edit]) -> None:
    if edits:
        modules = json.loads(path.read_text())["modules"]
        for edit in edits:
            edit(modules[yosys.TOP])
        path.write_text(json.dumps({"modules": modules}))


def place(
    label: str, design: Design, board: Board, top: Callable[[], Elaboratable], seed: int
) -> Placement:
    """Route ``top``, which holds ``design``, on the board's chip, or find that in the cache."""
    family, edits = board.family, board.family.edits(board.platform())
    commands = [*synthesis_commands(board), "write_json top.json"]
    arguments = [
        *family.place_arguments(board.platform()),
        "--json",
        "top.json",
        "--seed",
        f"{seed}",
    ]
    arguments += ["--freq", f"{board.clock_mhz}", "--timing-allow-fail"]
    arguments += ["--report", "report.json", "--detailed-timing-report"]

    def elaborate(folder: Path) -> None:
        board.new_platform().prepare(top(), yosys.TOP, emit_src=False).extract(folder)

    source = yosys.source(design, [label, board.identity], elaborate)
    key = [source.digest, commands]

    def synthesise(folder: Path) -> None:
        source.copy_to(folder)
        yosys.run(commands, folder, "synthesising")
        (folder / "top.il").unlink()

    def route(folder: Path) -> None:
        shutil.copytree(cached(f"{label}-netlist", key, synthesise), folder, dirs_exist_ok=True)
        edit_netlist(folder / "top.json", edits)
        try:
            tools.run(family.placer, arguments, folder, "placing and routing (minutes)")
        except tools.ToolFailure as failure:
            _explain_overflow(failure.log, design, board)
            raise
        (folder / "top.json").unlink()

    code = [inspect.getsource(sys.modules[edit.__module__]) for edit in edits]
    folder = cached(label, [*key, code, version(family.placer), arguments], route)
    report = json.loads((folder / "report.json").read_text())
    counts = report["utilization"]
    utilization = {ours: counts[name] for name, ours in family.resources.items()}
    fmax = min(clock["achieved"] for clock in report["fmax"].values())
    return Placement(folder, round(fmax, 2), utilization)


def _explain_overflow(log: str, design: Design, board: Board) -> None:
    """Raise a clear error if nextpnr's ``log`` shows that a resource ran out."""
    rows = re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", log)
    shares = [(int(used) / int(have), name, used, have) for name, used, have in rows if int(have)]
    for share, name, used, have in sorted(shares, reverse=True):
        resource = board.family.resources.get(name)
        if resource and share > (1 if resource in TO_LOWER else 0.8):
            options = TO_LOWER.get(resource, "--lanes or --stages")
            options += f", or use {design.smaller}" if design.smaller else ""
            raise ToolError(
                f"{design.name} does not fit {board.name}: it needs {used} of the"
                f" {have} {resource.replace('_', ' ')}; lower {options}"
            )
