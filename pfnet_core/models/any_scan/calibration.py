"""What was fitted or chosen for the bundled weights: docs/results.md says on which shapes."""

WEIGHTS = {
    "one": -0.26,
    "hinted": -0.06,
    "foreign": 0.94,
    "mirrored": -0.14,
    "on_surface": 0.22,
    "unmeasured": 0.2,
    "disagreement": -1.52,
    "mirrored_disagreement": -1.51,
    "remoteness": -0.31,
    "on_image": 1.68,
    "on_more_images": 0.95,
    "beside_image": -0.62,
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
