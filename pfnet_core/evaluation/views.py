"""The fixed depth views that models are scored on. Only making one needs torch."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import scipy

from pfnet_core.datasets import Entry, Shape
from pfnet_core.errors import NotAnObjectError
from pfnet_core.evaluation.protocols import ViewProtocol
from pfnet_core.evaluation.scans import UPRIGHT_DEGREES, ScanScore, score_scan
from pfnet_core.geometry import Points, Pose
from pfnet_core.models import MIN_POINTS, Completion
from pfnet_core.pipeline.complete import complete
from pfnet_core.taxonomy import known_category

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


@dataclass(frozen=True, eq=False)
class View:
    """One question for a model, in the complete shape's unit sphere."""

    entry: Entry
    partial: Points
    """Every visible point, with a depth sensor's noise."""
    missing: Points
    complete: Points
    pose: Pose
    """The true one."""
    pose_told: bool

    def is_upright(self, found: Pose) -> bool:
        cosine = found.rotation[1] @ self.pose.rotation[1]
        return bool(cosine > np.cos(np.radians(UPRIGHT_DEGREES)))


def make_view(shape: Shape, protocol: ViewProtocol) -> View:
    """Both protocols see a shape from the same place, which follows from its seed."""
    from pfnet_core.sensors.depth import Camera, depth_noise, visible
    from pfnet_core.sensors.draws import Draws
    from pfnet_core.sensors.surfaces import Surfaces

    surface, draws = Surfaces.of(shape), Draws.seeded(shape.entry.seed, 1)
    camera = Camera.random(draws)
    seen = visible(surface, camera, draws)
    noisy = surface.points + depth_noise(surface.points, camera, draws)
    pose, told = Pose(), protocol == "view"
    if not told:
        rng = np.random.default_rng([shape.entry.seed, 2])
        pose = Pose(scipy.spatial.transform.Rotation.random(None, rng).as_matrix())
    clouds = noisy[seen], surface.points[~seen], surface.points[0]
    partial, missing, whole = (pose.undo(each.double().numpy()) for each in clouds)
    return View(shape.entry, partial, missing, whole, pose, told)


def answer_view(model: "Model", view: View) -> Completion | None:
    """As for a user's scan. None where the view is refused, as too small or as no object."""
    if len(view.partial) < MIN_POINTS:
        return None
    try:
        return complete(view.partial, model=model, pose=view.pose if view.pose_told else None)
    except NotAnObjectError:
        return None


def score_view(model: "Model", view: View) -> ScanScore:
    result = answer_view(model, view)
    new, confidence = (result.points, result.confidence) if result else (view.partial[:0], None)
    score = score_scan(view.partial, new, view.complete, confidence)
    if view.pose_told:
        return score
    upright = named = False
    if result:
        upright = view.is_upright(result.pose)
        named = result.predicted_category == known_category(view.entry.category)
    return replace(
        score,
        percent_upright=100.0 * upright,
        category_accuracy=100.0 * named if model.segments else None,
    )
