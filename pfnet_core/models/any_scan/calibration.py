"""What was fitted or chosen for the bundled weights: docs/results.md says on which shapes."""

WEIGHTS = {
    "one": -0.98,
    "hinted": -0.62,
    "magnification": 1.94,
    "foreign": 0.82,
    "mirrored": -0.48,
    "primitive": 0.19,
    "on_surface": 0.42,
    "unmeasured": 0.17,
    "disagreement": -1.9,
    "copied_disagreement": -1.61,
    "remoteness": 0.24,
    "on_scan": 7.88,
    "on_image": 1.18,
    "on_more_images": 0.24,
    "beside_image": -0.34,
    "exposure": -5.0,
}
"""Of the confidence, from benchmarks/calibration.py. That of "exposure" is set, and not fitted:
simulated views are too coarse to show their viewpoint as a real one does."""

NEEDED_AT_SURFACE, NEEDED_REACH = 0.75, 0.15
"""The confidence that a point needs beside a known surface, and how soon that falls away."""

MAX_DISAGREEMENTS, OPEN_SIDE = (1.8, 3.0), 0.35
"""In the looks' own blur: beside the scan, and so far from it. Points that they pass farther from
are haze, or a false mirror's."""

MAX_JOINING = 1.3
"""The same, for a point that continues a known surface, of which no confidence is needed."""

SHADOW_DISAGREEMENTS, SHADOW_LOGITS = (1.0, 1.5), (-0.4, 0.2)
"""The looks overrule the sensor as their disagreement falls and their belief rises over these."""

INTACT_LOGIT = -3.5
"""Above it a scan is complete. It leans that way, since an invented piece is the worse fault."""

MIN_MIRROR_SHARE = 0.5
"""A mirror with less than this share of the best one's quality is left out."""
