"""What was fitted or chosen for the bundled weights: docs/results.md says on which shapes."""

WEIGHTS = {
    "one": -0.88,
    "hinted": -0.57,
    "foreign": 0.72,
    "mirrored": -0.5,
    "primitive": 0.25,
    "on_surface": 0.35,
    "unmeasured": 0.22,
    "disagreement": -1.78,
    "copied_disagreement": -1.45,
    "remoteness": 0.13,
    "on_scan": 7.17,
    "on_image": 1.01,
    "on_more_images": 0.51,
    "beside_image": -0.52,
    "exposure": -5.0,
}
"""Of the confidence, from benchmarks/calibration.py. That of "exposure" is set, and not fitted:
simulated views are too coarse to show their viewpoint as a real one does."""

NEEDED_AT_SURFACE, NEEDED_REACH = 0.5, 0.25
"""The confidence that a point needs beside a known surface, and how soon that falls away."""

MAX_DISAGREEMENT = 1.8
"""In the looks' own blur. Points that they pass farther from are haze, or a false mirror's."""

INTACT_LOGIT = -3.5
"""Above it a scan is complete. It leans that way, since an invented piece is the worse fault."""

MIN_MIRROR_SHARE = 0.5
"""A mirror with less than this share of the best one's quality is left out."""
