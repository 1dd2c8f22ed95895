"""Where the boxes and arrows of a picture go: a strategy's steps, and a node's neighbours."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

MAX_PER_SIDE = 12

_MARGIN = 8
_ROW = 62
_STEP_GAP, _LEVEL_GAP = 16, 30
_EDGE_GAP = 190  # room for an edge's type
_WIDTH, _WIDE = 224, 400
_PADDING, _CHARACTER_WIDTH = 24, 8


@dataclass(frozen=True)
class Item:
    title: str
    caption: str
    href: str = ""


@dataclass(frozen=True)
class Box:
    height: ClassVar[int] = 48
    item: Item
    x: float
    y: float
    width: int = _WIDTH
    highlighted: bool = False

    @property
    def lines(self) -> tuple[str, str]:
        room = (self.width - _PADDING) // _CHARACTER_WIDTH
        return _shortened(self.item.title, room), _shortened(self.item.caption, room)


@dataclass(frozen=True)
class Arrow:
    path: str
    label: str = ""
    x: float = 0
    y: float = 0
    anchor: str = "start"


@dataclass
class Picture:
    width: float
    height: float
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    omitted: int = 0


def dag(steps: Sequence[Mapping[str, Any]]) -> Picture:
    """Top to bottom, each step below all that it depends on. `steps` are in the order that they run."""
    depths: dict[str, int] = {}
    levels = defaultdict(list)
    for step in steps:
        depths[step["name"]] = 1 + max((depths[name] for name in step["depends"]), default=-1)
        levels[depths[step["name"]]].append(step)
    widest, detour = max(map(len, levels.values())), 2 * _LEVEL_GAP
    width = _WIDE if widest == 1 else _WIDTH
    across, down = width + _STEP_GAP, Box.height + _LEVEL_GAP
    picture = Picture(widest * across - _STEP_GAP + 2 * detour, len(levels) * down - _LEVEL_GAP + 2 * _MARGIN)
    boxes = {}
    for depth, level in levels.items():
        for place, step in enumerate(level):
            x, y = detour + (place + (widest - len(level)) / 2) * across, _MARGIN + depth * down
            boxes[step["name"]] = Box(Item(step["title"], step["name"]), x, y, width, highlighted=step is steps[-1])
    picture.boxes = list(boxes.values())
    for step in steps:
        for name in step["depends"]:
            start, end, skipped = boxes[name], boxes[step["name"]], depths[step["name"]] - depths[name] - 1
            if skipped:  # It goes round the side, so as not to vanish behind the steps between.
                x1, y1, x2, y2 = (
                    start.x + width,
                    start.y + Box.height / 2,
                    end.x + width,
                    end.y + Box.height / 2,
                )
                side = max(x1, x2) + min(20 + 14 * skipped, detour + 10)
                picture.arrows.append(Arrow(f"M{x1},{y1} C{side},{y1} {side},{y2} {x2},{y2}"))
            else:
                x1, y1, x2, y2 = start.x + width / 2, start.y + Box.height, end.x + width / 2, end.y
                picture.arrows.append(Arrow(f"M{x1},{y1} C{x1},{y2 - 10} {x2},{y1} {x2},{y2}"))
    return picture


def neighbourhood(centre: Item, incoming: Sequence[tuple[str, Item]], outgoing: Sequence[tuple[str, Item]]) -> Picture:
    """Left to right, as the edges point. Each neighbour comes with its edge's type."""
    left, right = incoming[:MAX_PER_SIDE], outgoing[:MAX_PER_SIDE]
    column, rows = _WIDTH + _EDGE_GAP, max(len(left), len(right), 1)
    picture = Picture(
        width=(bool(left) + bool(right)) * column + _WIDTH + 2 * _MARGIN,
        height=(rows - 1) * _ROW + Box.height + 2 * _MARGIN,
        omitted=len(incoming) + len(outgoing) - len(left) - len(right),
    )
    middle = Box(centre, _MARGIN + bool(left) * column, _MARGIN + (rows - 1) * _ROW / 2, highlighted=True)
    picture.boxes.append(middle)
    for side, direction in ((left, -1), (right, 1)):
        for place, (kind, item) in enumerate(side):
            box = Box(item, middle.x + direction * column, _MARGIN + (place + (rows - len(side)) / 2) * _ROW)
            picture.boxes.append(box)
            picture.arrows.append(_edge(middle, box, _shortened(kind, 16)))
    return picture


def _edge(middle: Box, other: Box, label: str) -> Arrow:
    """It curves beside the middle, and runs level beside the neighbour, where its label is."""
    y, middle_y, bend = other.y + Box.height / 2, middle.y + Box.height / 2, 32
    if other.x < middle.x:
        start, end = other.x + _WIDTH, middle.x
        path = f"M{start},{y} H{end - 2 * bend} C{end - bend},{y} {end - bend - 10},{middle_y} {end},{middle_y}"
        return Arrow(path, label, start + 10, y - 6)
    start, end = middle.x + _WIDTH, other.x
    path = f"M{start},{middle_y} C{start + bend},{middle_y} {start + bend},{y} {start + 2 * bend},{y} H{end}"
    return Arrow(path, label, end - 14, y - 6, "end")


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
