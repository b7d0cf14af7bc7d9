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
    from pfnet_core.models.orienter.model import Orienter
    from pfnet_core.models.trained import Trained

DEFAULT_MODEL = "attention-pyramid"
"""For a hole in an upright shape."""
SCAN_MODEL = "any-scan"

_COMPLETING = "complete", "shapes"
_JOBS = {Kind.LOCATOR: ("locate", "holes"), Kind.ORIENTER: ("find", "poses")}


def load_model(source: str | Path | None = None, device: str = "auto") -> "Model":
    """Load a bundled model by name, a weights file, or a run folder's best weights.

    Args:
        source: by default, the best bundled model for a hole in an upright shape.
        device: "cpu", "cuda", "cuda:1", "mps", or "auto" for the best there is.
    """
    return cast("Model", _load_for(_COMPLETING, source or DEFAULT_MODEL, device))


def load_locator(source: str | Path | None = None, device: str = "auto") -> "Locator":
    """The same for what finds holes: by default, the bundled locator."""
    return cast("Locator", _load_for(_JOBS[Kind.LOCATOR], source or "locator", device))


def load_orienter(source: str | Path | None = None, device: str = "auto") -> "Orienter":
    """The same for what finds poses: by default, the bundled orienter."""
    return cast("Orienter", _load_for(_JOBS[Kind.ORIENTER], source or "orienter", device))


def _load_for(job: tuple[str, str], source: str | Path, device: str) -> "Trained":
    loaded = load_any(source, device)
    if (own := _JOBS.get(all_models()[loaded.name].kind, _COMPLETING)) != job:
        raise PFNetError(f"{source} {own[0]}s {own[1]}, and does not {' '.join(job)}.")
    return loaded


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
