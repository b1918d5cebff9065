"""Several views of one object from a still, made to differ as the frames of a video do."""

import copy
import math

import numpy as np
from numpy.typing import NDArray

from ..recipe import Views
from .batches import ObjectView
from .camera import GREY, degraded, enlarged, lit, palette
from .decoding import Image
from .figure import figure
from .paint import Paint
from .stills import Still, Stills
from .warp import Floats, Placed, blend, outline, place

MIRROR = np.diag([-1.0, 1.0])
QUARTER_TURN = np.array([[0.0, -1.0], [1.0, 0.0]])


class Group:
    """One object's views. They share its pose, its colours and its size on the sensor."""

    def __init__(self, stills: Stills, views: Views, random: np.random.Generator) -> None:
        self.stills, self.views, self.random = stills, views, random
        self.still = stills.draw(random)
        self.colours = palette(random)
        stretch = math.exp(random.normal(0, 0.07))
        self.pose = np.diag([stretch * random.choice([-1, 1]), 1 / stretch])
        if random.random() < 0.08:
            self.pose = QUARTER_TURN @ self.pose
        small = random.random() < 0.4
        self.sensed = math.exp(random.uniform(math.log(9), math.log(40))) if small else math.inf

    def twin(self) -> "Group":
        """A lookalike under the same conditions, far enough away to be out of these views."""
        twin = copy.copy(self)
        twin.still = self.stills.lookalike(self.still, self.random)
        if twin.still.is_near(self.still):
            twin.still = self.stills.lookalike(self.still, self.random, same_picture=0)
        return twin

    def all_views(self) -> list[ObjectView]:
        """The last may be of a twin. Either one may be the painted one, lest paint give it away."""
        count, random = self.views.count, self.random
        paint = Paint(np.allclose(self.colours, GREY), random)
        own, twins = (paint, None) if random.random() < 0.4 else (None, paint)
        if count < 3 or random.random() < 0.5:
            return [ObjectView(*self.view(None)) for _ in range(count)]
        views = [ObjectView(*self.view(own)) for _ in range(count - 1)]
        return [*views, ObjectView(*self.view(twins), repainted=True)]

    def view(self, paint: Paint | None) -> tuple[Image, Floats]:
        """The pixels and the object's box in them."""
        random, views = self.random, self.views
        shrink = min(self.sensed * math.exp(random.normal(0, 0.2)) / views.target, 1)
        side = round(views.side * shrink)
        size = views.target * side / views.side * math.exp(random.normal(0, 0.22))
        target = self.place(self.stills.again(self.still, random), side, size, None)
        target = paint.on(target) if paint else target
        scene = self.surroundings(target, size) if random.random() < 0.6 else target.pixels
        if random.random() < 0.35:
            scene = self.add_lookalike(scene, target, size)
        if random.random() < 0.18:
            scene = self.add_cover(scene, target, size)
        box = np.asarray(target.box * views.side / side, np.float32)
        return enlarged(degraded(lit(scene, self.colours, random), random), views.side), box

    def place(
        self, still: Still, side: int, size: float, centre: tuple[float, float] | None
    ) -> Placed:
        pose: NDArray[np.float64] = MIRROR @ self.pose if self.random.random() < 0.2 else self.pose
        return place(still.picture.read(), still.box, side, size, centre, pose, self.random)

    def elsewhere(self, side: int, size: float) -> Image:
        """Some part of a picture that holds an object of the same kind."""
        other = self.stills.lookalike(self.still, self.random)
        if other.picture == self.still.picture:
            other = self.stills.draw(self.random)
        x, y = side * self.random.uniform(-0.2, 1.2, 2)
        return self.place(other, side, size, (x, y)).pixels

    def surroundings(self, target: Placed, size: float) -> Image:
        """Swap the background, lest it give the target away. The seam's distance is random."""
        mask = self.cut_out(target, 0, 1)
        return blend(target.pixels, self.elsewhere(len(mask), size), mask)

    def cut_out(self, placed: Placed, least: float, most: float) -> Floats:
        """Along the object's own edge, or around its box with margins between these."""
        if self.random.random() < 0.5:
            return figure(placed)
        return outline(placed, self.random.uniform(least, most, 4), 4)

    def beside(self, target: Placed, nearest: float, farthest: float) -> tuple[float, float]:
        x, y, w, h = (float(value) for value in target.box)
        angle, reach = self.random.uniform(0, math.tau), self.random.uniform(nearest, farthest)
        return x + w / 2 + w * reach * math.cos(angle), y + h / 2 + h * reach * math.sin(angle)

    def add_lookalike(self, scene: Image, target: Placed, size: float) -> Image:
        still = self.stills.lookalike(self.still, self.random)
        size *= math.exp(self.random.normal(0, 0.15))
        other = self.place(still, len(scene), size, self.beside(target, 0.6, 1.5))
        own = self.cut_out(target, 0, 0) * np.float32(self.random.random() < 0.6)
        mask = self.cut_out(other, -0.1, 0.2) * (1 - own)
        return blend(other.pixels, scene, mask)

    def add_cover(self, scene: Image, target: Placed, size: float) -> Image:
        still = self.stills.draw(self.random)
        cover = self.place(still, len(scene), size, self.beside(target, 0.3, 0.7))
        return blend(cover.pixels, scene, outline(cover, self.random.uniform(-0.8, 0, 4), 2))


def draw_stills(
    stills: Stills, views: Views, count: int, random: np.random.Generator
) -> list[ObjectView]:
    """Every second group is a lookalike of the one before it."""
    groups: list[Group] = []
    for index in range(count):
        groups.append(groups[-1].twin() if index % 2 else Group(stills, views, random))
    return [view for group in groups for view in group.all_views()]
