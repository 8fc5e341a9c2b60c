"""Edits that make CXXRTL's C++ quicker to compile and to run. None changes what it does."""

import re
from collections import defaultdict
from itertools import accumulate, groupby

STATEMENTS_A_PIECE = 200
END_OF_EVAL = "\treturn converged;"

# A flip-flop is some loads at a clock edge. Each may have a condition: its enable, or its reset.
LOAD = r"\t\tif \((.*)\) \{\n((?:\t\t\t.*\n)+)\t\t\}\n|(\t\t\w+\.next\b.*;\n)"
FLIP_FLOP = re.compile(rf"\t// cell.*\n\tif \((posedge_\w+)\) \{{\n((?:{LOAD})+)\t\}}\n(?!\tif)")


def without_change_detection(code: str) -> str:
    """For logic that settles in one pass, which has no need to ask which registers changed."""
    asking = r"if \(([pi]_\w+)\.commit\(observer\)\) changed = true;"
    return re.sub(asking, r"\1.curr = \1.next;", code)


def with_shared_enables(code: str) -> str:
    """Load the flip-flops last, so that each enable and reset is tested once for all of its own."""
    loads: dict[tuple[int, str], list[str]] = defaultdict(list)

    def take(cell: re.Match[str]) -> str:
        for turn, (condition, guarded, plain) in enumerate(re.findall(LOAD, cell[2])):
            loads[turn, f"{cell[1]} && ({condition or 'true'})"].append(guarded or plain)
        return ""

    code = FLIP_FLOP.sub(take, code)
    groups = "".join(
        f"\t// cells\n\tif ({condition}) {{\n{''.join(each[n : n + STATEMENTS_A_PIECE])}\t}}\n"
        for (_, condition), each in sorted(loads.items())
        for n in range(0, len(each), STATEMENTS_A_PIECE)
    )
    return code.replace(END_OF_EVAL, groups + END_OF_EVAL)


def in_pieces(code: str) -> str:
    """Cut ``eval`` into small functions, since compile time grows faster than a function."""
    code = code.replace("void p_top::reset()", "CXXRTL_EXTREMELY_COLD void p_top::reset()")
    start = code.index("\t// cell", code.index("bool p_top::eval("))
    stop = code.index(END_OF_EVAL, start)
    cells = re.split(r"(?m)^(?=\t// cell)", code[start:stop])
    places = accumulate(cell.count(";") for cell in cells)
    pieces = groupby(cells, lambda _: next(places) // STATEMENTS_A_PIECE)
    calls = "".join(
        f"[&]() __attribute__((noinline)) {{\n{''.join(piece)}}}();\n" for _, piece in pieces
    )
    return code[:start] + calls + code[stop:]
