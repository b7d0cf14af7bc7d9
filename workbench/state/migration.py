"""Scenes of versions 1 and 2, which held a shape and a scan, each in a form of its own."""

from pathlib import Path
from typing import Any

from pfnet_core import PFNetError
from pfnet_core.datasets import CLOUD_SIZE
from workbench.state import palette
from workbench.state.document import UPRIGHT

Fields = dict[str, Any]

_COLOURINGS = {"Layer": "", "Stray points": "accuracy", "Missed surface": "completeness"}
_RADII = {"coarse": 21, "sparse": 21, "mid": 17, "scale 1": 17, "scale 2": 22, "scale 3": 27}
"""Those that layers started with, in thousandths, if not 13."""


def upgraded(old: Fields, file: Path) -> Fields:
    works = {}
    for name, convert in (("shape", _shape), ("scan", _scan)):
        try:
            works[name] = convert(old) if old.get(name) else None
        except (KeyError, TypeError, AttributeError) as error:
            raise PFNetError(f"{file} is damaged ({name}: {error}).") from error
    if old.get("showing") == "scan":
        return old | {"showing": "explore", "work": works["scan"], "aside": works["shape"]}
    return old | {"work": works["shape"], "aside": works["scan"]}


def _shape(old: Fields) -> Fields:
    cut, look = old.get("cut", {}), old.get("look", {})
    colouring, styles = look.get("colouring", "Layer"), {}
    for name, style in look.get("styles", {}).items():
        size = 1000 * style["radius"] / _RADII.get(name, 13)
        styles["missing" if name == "removed" else name] = style | {"size": size}
    cuts = [cut | {"share": cut.get("count", 512) / CLOUD_SIZE}]
    hint = "find" if cut.get("blind") else cut.get("hole") or "auto"
    look = look | {"styles": styles, "colouring": _COLOURINGS.get(colouring, colouring.lower())}
    return {
        "document": {"source": old["shape"], "rotation": UPRIGHT, "cuts": cuts, "hint": hint},
        "choices": {"model": old["model"], "count": old.get("count"), "seed": old.get("seed", 0)},
        "look": look,
        "panes": old["panes"],
        "frame": {},
    }


def _scan(old: Fields) -> Fields:
    setup, choices = old["scan"]["setup"], {"count": "match"} | old["scan"]["choices"]
    if old["format_version"] == 1:  # it stood as in its file, with new points of one colour
        setup = {"rotation": UPRIGHT} | setup
        choices = {"model": "attention-pyramid", "shows_confidence": False} | choices
    hint, cuts = setup.get("hole", "find"), []
    if setup.get("testing") and isinstance(hint, list):
        hint, cuts = "auto", [{"position": hint, "on_surface": True, "share": 0.15}]
    size = choices.get("point_size", 1)
    styles = {
        "input": {
            "size": size,
            "colour": None if choices.get("shows_colours", 1) else palette.INPUT,
        },
        "accepted": {"size": size},
        "result": {"colour": None if choices.get("shows_confidence", 1) else palette.RESULT},
        "scale 1": {"visible": choices.get("shows_seen", False)},
        "guide": {"visible": choices.get("shows_guide", False)},
    }
    return {
        "document": setup | {"source": old["scan"]["file"], "cuts": cuts, "hint": hint},
        "choices": choices,
        "look": {"styles": styles, "colouring": "accuracy" if cuts else ""},
        "frame": old["scan"]["frame"],
    }
