"""What was fitted or chosen for the bundled weights: docs/results.md says on which shapes."""

WEIGHTS = {
    "one": 0.12,
    "hinted": -0.77,
    "foreign": 1.86,
    "mirrored": -0.54,
    "primitive": 1.5,
    "on_surface": 0.22,
    "unmeasured": 0.17,
    "disagreement": -1.67,
    "copied_disagreement": -1.4,
    "remoteness": -0.31,
    "on_image": 1.76,
    "on_more_images": 1.66,
    "beside_image": -0.82,
    "exposure": -5.0,
}
"""Of the confidence, from benchmarks/calibration.py. That of "exposure" is set, and not fitted:
simulated views are too coarse to show their viewpoint as a real one does."""

NEEDED_AT_SURFACE, NEEDED_REACH = 0.54, 0.25
"""The confidence that a point needs beside a known surface, and how soon that falls away."""

INTACT_LOGIT = -2.0
"""Above it a scan is complete. It leans that way, since an invented piece is the worse fault."""

MIN_MIRROR_SHARE = 0.5
"""A mirror with less than this share of the best one's quality is left out."""
