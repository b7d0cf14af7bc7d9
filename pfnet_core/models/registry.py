"""The models that can be built and trained."""

import warnings
from functools import cache
from importlib.metadata import entry_points

from pfnet_core.errors import PFNetError, explain
from pfnet_core.models.any_scan import spec as any_scan
from pfnet_core.models.attention import spec as attention
from pfnet_core.models.grjointnet import spec as grjointnet
from pfnet_core.models.locator import spec as locator
from pfnet_core.models.mirror import spec as mirror
from pfnet_core.models.orienter import spec as orienter
from pfnet_core.models.pfnet import spec as pfnet
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.spec import Kind, ModelSpec

ENTRY_POINTS = "pfnet_workbench.models"

_OWN = (
    *any_scan.SPECS,
    *attention.SPECS,
    *pfnet.SPECS,
    *grjointnet.SPECS,
    *mirror.SPECS,
    *locator.SPECS,
    *orienter.SPECS,
)


@cache
def all_models() -> dict[str, ModelSpec]:
    """Our own, and those that other packages add."""
    models = {spec.name: spec for spec in _OWN}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            spec = entry.load()
            if not isinstance(spec, ModelSpec) or spec.name in models:
                raise PFNetError("it is not a ModelSpec with a name of its own")
        except Exception as error:  # another package's fault should not stop this one
            warnings.warn(f"The model {entry.value} is left out: {explain(error)}", stacklevel=2)
        else:
            models[spec.name] = spec
    return models


def find_model(name: str) -> ModelSpec:
    if name not in all_models():
        raise PFNetError(f"There is no model {name!r}; the models are {', '.join(all_models())}.")
    return all_models()[name]


def trainable_models() -> list[str]:
    return [name for name, spec in all_models().items() if spec.kind is not Kind.RULE]


def find_trainable(name: str) -> ModelSpec:
    if (spec := find_model(name)).kind is Kind.RULE:
        raise PFNetError(f"{name} has nothing to learn: use it as it is.")
    return spec


def default_recipe(name: str) -> Recipe:
    return Recipe(**find_model(name).recipe)
