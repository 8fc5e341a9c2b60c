"""How long the tools take with a warm cache, through the API and the command line."""

import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import memlace
from memlace.hardware import simulated_sizing
from memlace.workloads import FULL_HD, sample_frame
from memlace_hdl.image_core import ImageDesign
from memlace_hdl.image_driver import ImageDriver
from memlace_model.sizing import Sizing
from memlace_sim import cocotb_link, compiled

ENGINES = memlace.Mnga(), memlace.Canny(), memlace.Hopfield(), memlace.Cnn()
THUMBNAIL = (96, 128)
JOBS = {
    "128×96": [THUMBNAIL],
    "1080p": [FULL_HD],
    "14000×500": [(500, 14000)],
    "200 of 128×96": [THUMBNAIL] * 200,
}
OTHERS = [
    "--help",
    "wood -o board.png",
    "defects board.png -o table.csv",
    "optimize rastrigin",
    "optimize rastrigin --on rtl",
    "crossbar store",
    "crossbar store --on rtl",
    "learn small.png edges.png -o learned.toml",
    "run canny small.png -o map.png",
    "score map.png map.png",
    "export mnga -o core",
]


def seconds(work):
    """Processor time, that of the programs which ``work`` starts included."""

    def clock():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = clock()
    work()
    return clock() - start


def shown(work):
    """The seconds that ``work`` takes, to two figures."""
    return f"{float(f'{seconds(work):.2g}'):g}"


def command(folder, *arguments):
    line = [sys.executable, "-m", "memlace", *arguments]
    subprocess.run(line, cwd=folder, check=True, capture_output=True)


def through_api(engine, on, frames):
    with memlace.Session(engine, on) as session:
        for frame in frames:
            session.run(frame)


def engines(folder):
    print("| Seconds: model by API, `run`, `compare` |", " | ".join(JOBS), "|")
    print("|---" * (len(JOBS) + 1) + "|")
    frames = {job: [sample_frame(*shape) for shape in shapes] for job, shapes in JOBS.items()}
    names = {job: [f"{job}-{n}.png" for n in range(len(JOBS[job]))] for job in JOBS}
    for job in JOBS:
        for name, frame in zip(names[job], frames[job], strict=True):
            memlace.write_image(folder / name, frame)
    for engine in ENGINES:
        memlace.run(engine, sample_frame(*THUMBNAIL))
        for shape in THUMBNAIL, FULL_HD:  # a large image may get a core of its own
            design = ImageDesign(engine, simulated_sizing(engine, "rtl", shape, {}))
            compiled.build_rtl(design)
        cells = []
        for job in JOBS:
            out = "out" if len(names[job]) > 1 else "out.png"
            works = (
                partial(through_api, engine, "model", frames[job]),
                partial(command, folder, "run", engine.name, *names[job], "-o", out),
                partial(command, folder, "compare", engine.name, *names[job]),
            )
            cells.append(", ".join(map(shown, works)))
        print(f"| `{engine.name}` |", " | ".join(cells), "|", flush=True)


def others(folder):
    small = memlace.run(memlace.Cnn(template="threshold"), sample_frame(64, 64)).output
    memlace.write_image(folder / "small.png", small)
    memlace.write_image(
        folder / "edges.png", memlace.run(memlace.Cnn(template="edge"), small).output
    )
    print("\n| Command | Seconds |\n|---|---|")
    for line in OTHERS:
        work = partial(command, folder, *line.split())
        work()
        print(f"| `memlace {line}` | {shown(work)} |", flush=True)


def simulators():
    """Clocks a second of one core, in each simulator."""
    engine = memlace.Mnga()
    design = ImageDesign(engine, Sizing(max_width=512, max_height=512, store=1 << 18))
    links = {
        "The compiled simulator": (compiled.open_link(design, compiled.build_rtl(design)), 256),
        "cocotb with Verilator": (cocotb_link.open_link(design, "verilator", stall=0), 64),
    }
    print("\n| Simulator | Clocks a second |\n|---|---|")
    for name, (opening, side) in links.items():
        with opening as link:
            start = time.perf_counter()
            outcome = ImageDriver(link, design, engine).run(sample_frame(side, side))
            print(f"| {name} | {outcome.cycles / (time.perf_counter() - start):,.0f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        engines(Path(name))
        others(Path(name))
    simulators()
