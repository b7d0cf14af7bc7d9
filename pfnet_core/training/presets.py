"""Starting points for a run. Needs no torch."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, get_args

from pfnet_core.datasets import SAMPLES
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.models.registry import all_models, default_recipe, find_model
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.training.config import Options


def trial(options: Options) -> Options:
    """Learns visibly in two minutes, from nothing, on the sample shapes."""
    fresh = bundled(options)
    return replace(fresh, data=(SAMPLES,), minutes=2, recipe=replace(fresh.recipe, batch_size=8))


def fine_tuning(options: Options) -> Options:
    """Adapts a bundled model to your data, at a low rate, and scores it before and after."""
    fresh = bundled(options)
    if fresh.model not in bundled_weights():
        return fine_tuning(replace(options, model=DEFAULT_MODEL))
    spec = find_model(fresh.model)
    gentle: dict[str, Any] = {"batch_size": 16, "learning_rate": 3e-4, "paper_crop_share": 0.1}
    taken = {name: value for name, value in gentle.items() if name not in spec.refused_options}
    recipe = replace(fresh.recipe, **(taken | dict(spec.fine_tuning)))
    return replace(fresh, init=fresh.model, minutes=10, recipe=recipe)


def bundled(options: Options) -> Options:
    """The recipe that the bundled weights started from."""
    return _fresh(options, options.model.removesuffix("-paper"))


def paper(options: Options) -> Options:
    """The published size and recipe. It needs a GPU."""
    twin = f"{options.model.removesuffix('-paper')}-paper"
    return _fresh(options, twin if twin in all_models() else "pfnet-paper")


def _fresh(options: Options, model: str) -> Options:
    recipe = default_recipe(model)
    return replace(options, model=model, recipe=recipe, init=None, minutes=None, steps=None)


PRESETS: dict[str, Callable[[Options], Options]] = {
    "Two-minute trial": trial,
    "Fine-tuning": fine_tuning,
    "The bundled recipe": bundled,
    "The paper's recipe": paper,
}
PresetName = Literal["trial", "fine-tuning", "bundled", "paper"]
PRESET_NAMED = dict(zip(get_args(PresetName), PRESETS.values(), strict=True))
"""By what the command line calls them."""
