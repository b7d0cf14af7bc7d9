"""What was fitted or chosen on validation, for the bundled weights."""

WEIGHTS = {
    "one": 0.22,
    "hinted": -0.07,
    "foreign": 1.11,
    "mirrored": 0.03,
    "on_surface": 0.35,
    "unmeasured": 0.13,
    "disagreement": -0.95,
    "mirrored_disagreement": -0.44,
    "remoteness": -0.51,
    "on_image": 2.15,
    "on_more_images": 0.7,
    "beside_image": -0.85,
    "exposure": -3.0,
}
"""Of the confidence, from benchmarks/calibration.py. That of "exposure" is set, and not fitted:
simulated views are too coarse to show their viewpoint as a real one does."""

NEEDED_AT_SURFACE, NEEDED_REACH = 0.55, 0.22
"""The confidence that a point needs beside a known surface, and how soon that falls away."""

INTACT_LOGIT = -1.3
"""Above it a scan is complete. It leans that way, since an invented piece is the worse fault."""
