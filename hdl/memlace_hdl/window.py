"""A stencil window of any radius over a stream of any number of lanes."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from operator import or_

import numpy as np
from amaranth import Cat, Const, Module, Mux, ShapeLike, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In

from memlace_model.sizing import Sizing
from memlace_model.window import Border

from .arithmetic import select
from .beats import Beat, RowShape, width_shape
from .pipeline import Pipeline, Pointwise, registered
from .scan import scan


class Stencil(Pointwise):
    """Base of parts whose result depends on a window around each pixel of the first source plane.

    A subclass's ``compute`` calls ``rows`` for the window's height and then ``columns``, once, for
    its width, and may do arithmetic between them that all the lanes then share. The other source
    planes arrive as passengers, and all passengers stay in step with the window's centre.

    It takes a beat a clock, plus ⌈radius / lanes⌉ clocks a row and ``radius`` rows a frame.
    ``width`` must not change while a frame is inside.
    """

    def __init__(
        self,
        sizing: Sizing,
        source: Mapping[str, ShapeLike],
        result: Mapping[str, ShapeLike],
        radius: int,
        border: Border,
        **ports: wiring.Member,
    ) -> None:
        self.sizing, self.radius, self.border = sizing, radius, border
        self.lanes, self.compact = sizing.lanes, sizing.compact
        self.flush_beats = sizing.beats(radius)
        self.plane, *self.carried = source
        layouts = Beat(self.lanes, source), Beat(self.lanes, result)
        super().__init__(*layouts, width=In(width_shape(sizing)), **ports)

    def enter(self, p: Pipeline) -> None:
        self.row = RowShape(p.outer, self.sizing, self.width)
        write_back = 3 if self.border is Border.MIRROR and not self.compact else 2
        scan(p, self.i, self.row, self.radius, self.flush_beats, write_back)

    def beyond(self, nearest: Value) -> Value:
        """The bits of a pixel past a replicated border. A subclass may choose them at run time."""
        return nearest

    def rows(self, p: Pipeline) -> list[data.View]:
        """The beat in each of the window's rows, from the top."""
        r = self.radius
        if not r:
            p.carry(**{name: self.i.p[name] for name in self.carried})
            return [self.i.p[self.plane]]
        lines = {self.plane: 2 * r} | dict.fromkeys(self.carried, r)
        layout = data.StructLayout(
            {name: data.ArrayLayout(self.i.p[name].shape(), n) for name, n in lines.items()}
        )
        beats = self.sizing.beats(self.sizing.max_width)
        ram = p.ram("lines", layout.size, min(beats + 1, 1 << len(p["address"])))
        p.m.d.comb += ram.read_address.eq(p["address"])
        p.carry(**{name: self.i.p[name] for name in lines})
        p.register()
        stored = p.cut(stored=data.View(layout, ram.read_data))

        p.carry(**{name: [p[name], *stored[name]] for name in lines})
        own = self._border_rows(p, p.drop(self.plane))
        newest_first = {self.plane: own} | {name: p.drop(name) for name in self.carried}
        p.m.d.comb += [
            ram.write.eq(p.valid & ~p["tail"][1:].any()),
            ram.write_address.eq(p.drop("address")),
            ram.write_data.eq(Cat(Cat(taps[:-1]) for taps in newest_first.values())),
        ]
        p.carry(**{name: newest_first[name][-1] for name in self.carried})
        return newest_first[self.plane][::-1]

    def _border_rows(self, p: Pipeline, taps: list[data.View]) -> list[data.View]:
        """Make up the rows beyond the frame. They are stored too, so each is made only once."""
        top, bottom = p["top"], p.drop("bottom")
        new, *old = (tap.as_value() for tap in taps)
        if self.border is Border.CONSTANT:
            new = Mux(bottom.any(), 0, new)
            old = [Mux(top[0], 0, row) for row in old]
        elif self.border is Border.REPLICATE:
            above, below = (Cat(self.beyond(v.as_unsigned()) for v in tap) for tap in taps[:2])
            new = Mux(bottom.any(), below, new)
            old = [Mux(top[0], above, row) for row in old]
        else:
            ways = [(~bottom.any(), new), *zip(bottom, old[::2], strict=True)]
            new, old = p.cut(new=select(p, ways), old=old)
            for n in range(self.radius):
                old[2 * n] = Mux(p["top"][n], new, old[2 * n])
        p.drop("top")
        rows = [Signal(taps[0].shape(), name=f"row{n}") for n in range(len(taps))]
        p.m.d.comb += [
            row.as_value().eq(value) for row, value in zip(rows, [new, *old], strict=True)
        ]
        return rows

    def columns(self, p: Pipeline, *beats: data.View | list[Value]) -> list[data.View]:
        """Widen each beat by ``radius`` pixels on both sides, so lane n is item n + radius."""
        copies = {} if self.border is Border.CONSTANT else self._copies(p.outer, p["tail"])
        if self.border is Border.MIRROR:  # it has many ways to copy, so they are worked out ahead
            taken, ways = p.cut(beat=list(beats), way=list(copies.values()))
            beats, copies = taken, dict(zip(copies, ways, strict=True))
        tail, head = p.drop("tail"), p.drop("head")
        strips = [self._slide(p, beat, head, tail, copies) for beat in beats]
        centred = p.drop("centred")
        with p.m.If(p.valid):
            for name in [name for name in p.passengers if name not in ("row_end", "frame_end")]:
                for n in range(self.flush_beats):
                    p.carry(**{name: registered(p.m, f"{name}_beat{n}_", p[name])})
        p.valid = p.valid & centred
        p.register()
        return strips

    def around(self, strip: data.View) -> list[list[Value]]:
        """Each lane's part of a strip, from left to right."""
        items = list(strip)
        return [items[n : n + 2 * self.radius + 1] for n in range(self.lanes)]

    def _slide(
        self,
        p: Pipeline,
        beat: data.View | list[Value],
        head: Value,
        tail: Value,
        copies: Mapping[tuple[int, int], Value],
    ) -> data.View:
        """Shift ``beat`` into a strip of pixels, making up those beyond the row's two ends."""
        m, r, lanes, shape = p.m, self.radius, self.lanes, beat[0].shape()
        word = beat.as_value() if isinstance(beat, data.View) else Cat(beat)
        bits = shape.width
        kept = r + self.flush_beats * lanes
        strip = Signal((kept + lanes) * bits, reset_less=True)
        old = strip[lanes * bits :]

        def pixel(of: Value, n: int) -> Value:
            return of[n * bits : (n + 1) * bits]

        new = Signal.like(word, name="new")
        if self.border is Border.CONSTANT:
            used = Mux(tail[1:].any(), 0, self.row.used(tail[0]))
            mask = used if bits == 1 else Cat(lane.replicate(bits) for lane in used)
            m.d.comb += new.eq(word & mask)
        else:
            both = Cat(old, word)
            for lane in range(lanes):
                ways = [(copies[lane, 0], pixel(word, lane))] + [
                    (chosen, self.beyond(pixel(both, kept + lane - distance)))
                    for (to, distance), chosen in copies.items()
                    if to == lane and distance
                ]
                m.d.comb += pixel(new, lane).eq(select(p, ways))

        with m.If(p.valid):
            m.d.sync += strip.eq(Cat(old, new))
        for n in range(r):
            # Column -1 - n is written in the step that brings the column that it copies.
            step, lane = divmod(n if self.border is Border.MIRROR else 0, lanes)
            value = Const(0) if self.border is Border.CONSTANT else self.beyond(pixel(new, lane))
            with m.If(p.valid & head[step]):
                m.d.sync += pixel(strip, kept - step * lanes - 1 - n).eq(value)
        length = lanes + 2 * r
        return data.View(data.ArrayLayout(shape, length), strip[: length * bits])

    def _copies(self, m: Module, tail: Value) -> dict[tuple[int, int], Value]:
        """For each lane and distance: when it copies from that far back. Within the row, that is 0.

        Rows narrower than the radius reflect more than once. For the rest, only the lane of the
        last pixel matters, so one width stands for each lane.
        """
        r, lanes = self.radius, self.lanes
        narrow = r if self.border is Border.MIRROR else 1
        wide = registered(m, "wide", self.width >= narrow) if narrow > 1 else Const(1)
        cases: dict[tuple[int, int, int], list[Value]] = defaultdict(list)
        for width in range(1, narrow + lanes):
            last_beat, last_lane = divmod(width - 1, lanes)
            if width < narrow:
                fits = registered(m, "fits", self.width == width)
            else:
                fits = wide & self.row.ends_in[last_lane]
            sources = np.pad(np.arange(width), (0, r), self.border.value)
            for x in range(width, width + r):
                beat, lane = divmod(x, lanes)
                cases[lane, x - int(sources[x]), beat - last_beat].append(fits)
        copies: dict[tuple[int, int], Value] = defaultdict(lambda: Const(0))
        for (lane, distance, step), widths in cases.items():
            copies[lane, distance] |= tail[step] & registered(m, "copy", reduce(or_, widths))
        for lane in range(lanes):
            copies[lane, 0] = ~Cat(flag for (to, _), flag in copies.items() if to == lane).any()
        return copies
