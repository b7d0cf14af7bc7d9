"""A folder of another method's results in a model's place."""

import numpy as np

from pfnet_core import PFNetError, Pose
from pfnet_core.evaluation.pairs import Pair
from pfnet_core.evaluation.protocols import HOLE_PROTOCOLS
from pfnet_core.geometry import Points
from workbench.state.document import Document, ShapeName
from workbench.state.jobs import layering
from workbench.state.jobs.questions import Asked, asked, results_in
from workbench.state.jobs.spoiling import spoil
from workbench.state.result import Request, Result


def look_up(request: Request) -> Result:
    document, pose = request.document, request.document.pose or Pose()
    spoiled = spoil(document, pose)
    found = _question_in(document, spoiled.partial.cloud.points)
    method, whole = results_in(request.model, found.suite), isinstance(found.question, Pair)
    if not method.answers(found.key):
        raise PFNetError("It has no result for this input.")
    points = (method.output if whole else method.new_points)(found.key, found.question)
    result = Result(request, spoiled.layers(), pose, count=len(points), parameters=None)
    layering.add_given(result, spoiled, found.frame.normalise(points), is_complete=whole)
    return result


def _question_in(document: Document, partial: Points) -> Asked:
    """The protocol's question that the document is, if it is one."""
    source = document.source
    if isinstance(source, ShapeName) and not document.edits:
        if source.view and not document.is_spoiled:
            return asked(source, source.view)
        for protocol in HOLE_PROTOCOLS if document.is_crop else ():
            if np.array_equal((found := asked(source, protocol)).question.partial, partial):
                return found
    raise PFNetError("Results are for scored inputs: open one in Evaluate.")
