"""From a name or a path to a `Model`."""

from pathlib import Path
from typing import TYPE_CHECKING

from pfnet_core.errors import PFNetError
from pfnet_core.models.registry import MODELS
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.storage.run_folder import RunFolder

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

DEFAULT_MODEL = "pfnet"


def load_model(source: str | Path | None = None, device: str = "auto") -> "Model":
    """Load a bundled model by name, a weights file, or a run folder's best weights.

    Args:
        source: by default, the best bundled model.
        device: "cpu", "cuda", "cuda:1", "mps", or "auto" for the best there is.
    """
    path = find_weights(source or DEFAULT_MODEL)
    # Imported here, so that importing the package does not import torch.
    from pfnet_core.models.reading import read_model
    from pfnet_core.ops import choose_device

    chosen = choose_device(str(device))
    model = read_model(path)
    model.network.to(chosen).eval()
    return model


def find_weights(source: str | Path) -> Path:
    bundled = bundled_weights()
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
    if source in MODELS:
        raise PFNetError(
            f"{source} comes without weights: train it, then give the run folder in its place."
        )
    raise PFNetError(f"{source} is not a file, a folder or a bundled model ({', '.join(bundled)}).")
