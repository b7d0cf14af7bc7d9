"""Learning and choosing categories and parts. A shape's parts all come from one category."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from pfnet_core.ops import constant, nearest_indices
from pfnet_core.taxonomy import CATEGORY_OF_PART, UNLABELLED


def part_loss(logits: Tensor, parts: Tensor) -> Tensor:
    """Cross entropy of `logits` (B, n, 50) among the parts of each true part's category."""
    owners = constant(CATEGORY_OF_PART[: logits.shape[2]], parts)
    foreign = owners != owners[parts[:, :1, None].clamp(max=len(owners) - 1)]
    return label_loss(logits.masked_fill(foreign, -1e4).flatten(0, 1), parts.flatten())


def generated_part_loss(logits: Tensor, level: Tensor, truth: Tensor, parts: Tensor) -> Tensor:
    """`part_loss` of a level's every k-th point, each labelled as its nearest point of `truth`."""
    labelled = level[:, :: level.shape[1] // logits.shape[1]]
    return part_loss(logits, parts.gather(1, nearest_indices(labelled, truth)))


def label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross entropy over the labelled rows, and zero where there are none."""
    total = cross_entropy(logits, labels, ignore_index=UNLABELLED, reduction="sum")
    return total / (labels != UNLABELLED).sum().clamp(min=1)


def part_probabilities(logits: Tensor, category_logits: Tensor) -> Tensor:
    """(B, n, 50), over the parts of each shape's likeliest category."""
    owners = constant(CATEGORY_OF_PART, logits)
    foreign = owners != category_logits.argmax(dim=1)[:, None, None]
    return logits.masked_fill(foreign, -1e4).softmax(dim=2)
