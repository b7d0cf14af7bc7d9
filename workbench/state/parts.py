"""What the legend says of the open shape's parts."""

from dataclasses import dataclass

import numpy as np

from pfnet_core.evaluation.metrics import part_ious
from pfnet_core.taxonomy import CATEGORIES, CATEGORY_OF_PART, PART_NAMES, UNLABELLED
from workbench.state.outcome import INPUT, Layer, Outcome


@dataclass(frozen=True)
class PartSummary:
    part: int
    input_iou: float | None
    """None where neither the truth nor the prediction has the part, or there is no truth."""
    generated_iou: float | None


def part_name(part: int) -> str:
    return "unlabelled" if part == UNLABELLED else PART_NAMES[part]


def summarise_parts(outcome: Outcome) -> list[PartSummary]:
    """One for each part of the shape's category. Empty unless a model has labelled it."""
    given = outcome.layers[INPUT]
    if given.predicted_parts is None or UNLABELLED in given.predicted_parts:
        return []
    parts = CATEGORIES[CATEGORY_OF_PART[given.predicted_parts[0]]].parts
    on_input, on_result = _ious(given, parts), _ious(outcome.result, parts)
    return [PartSummary(part, on_input.get(part), on_result.get(part)) for part in parts]


def describe_point(layer: Layer, row: int) -> str:
    """The part of one point, for the cursor."""
    true = int(layer.true_parts[row])
    if layer.predicted_parts is None:
        return part_name(true)
    said = int(layer.predicted_parts[row])
    agreed = true in (said, UNLABELLED)
    return part_name(said) if agreed else f"{part_name(said)}, but truly {part_name(true)}"


def _ious(layer: Layer, parts: range) -> dict[int, float]:
    if layer.predicted_parts is None or not len(layer.points) or UNLABELLED in layer.true_parts:
        return {}
    present = np.union1d(layer.predicted_parts, layer.true_parts)
    ious = part_ious(layer.predicted_parts, layer.true_parts, parts)
    return {part: iou for part, iou in ious.items() if part in present}
