"""From a name or a path to a model. Torch is imported only once one is asked for."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from pfnet_core.errors import PFNetError
from pfnet_core.models.registry import all_models
from pfnet_core.models.spec import Kind
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.storage.run_folder import RunFolder

if TYPE_CHECKING:
    from pfnet_core.models.locator.model import Locator
    from pfnet_core.models.model import Model
    from pfnet_core.models.trained import Trained

DEFAULT_MODEL = "attention-pyramid"
"""For a hole in an upright shape."""
SCAN_MODEL = "any-scan"
DEFAULT_LOCATOR = "locator"


def load_model(source: str | Path | None = None, device: str = "auto") -> "Model":
    """Load a bundled model by name, a weights file, or a run folder's best weights.

    Args:
        source: by default, the best bundled model for a hole in an upright shape.
        device: "cpu", "cuda", "cuda:1", "mps", or "auto" for the best there is.
    """
    loaded = load_any(source or DEFAULT_MODEL, device)
    if all_models()[loaded.name].kind is Kind.LOCATOR:
        raise PFNetError(f"{source} locates holes, and does not complete them.")
    return cast("Model", loaded)


def load_locator(source: str | Path | None = None, device: str = "auto") -> "Locator":
    """The same for what finds holes: by default, the bundled locator."""
    loaded = load_any(source or DEFAULT_LOCATOR, device)
    if all_models()[loaded.name].kind is not Kind.LOCATOR:
        raise PFNetError(f"{source} completes holes, and does not locate them.")
    return cast("Locator", loaded)


def load_any(source: str | Path, device: str = "auto") -> "Trained":
    spec = all_models().get(source) if isinstance(source, str) else None
    found = spec if spec and spec.kind is Kind.RULE else find_weights(source)
    from pfnet_core.models.reading import read_model
    from pfnet_core.ops import choose_device

    chosen = choose_device(str(device))
    loaded = read_model(found) if isinstance(found, Path) else found.wrap(found.build())
    loaded.network.to(chosen).eval()
    return loaded


def ready_models() -> list[str]:
    """The names that `load_model` takes: the bundled models, and those that need no weights."""
    bundled = named_weights()
    return [
        name
        for name, spec in all_models().items()
        if spec.kind is Kind.RULE or (spec.kind is Kind.NETWORK and name in bundled)
    ]


def named_weights() -> dict[str, Path]:
    """By a model's name, the file that comes with it."""
    added = {name: spec.weights for name, spec in all_models().items() if spec.weights}
    return bundled_weights() | added


def find_weights(source: str | Path) -> Path:
    bundled = named_weights()
    if isinstance(source, str) and source in bundled:
        return bundled[source]
    path = Path(source).expanduser()
    if path.is_dir():
        run = RunFolder(path)
        run.check_is_run()
        for weights in (run.best_weights, run.latest_weights):
            if weights.is_file():
                return weights
        raise PFNetError(f"The run {path} has not saved any weights yet.")
    if path.is_file():
        return path
    if source in all_models():
        raise PFNetError(
            f"{source} comes without weights: train it, then give the run folder in its place."
        )
    names = ", ".join(ready_models())
    raise PFNetError(f"{source} is not a file, a folder or a bundled model ({names}).")
