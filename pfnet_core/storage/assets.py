"""Where the bundled weights and sample shapes are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel has assets/ inside the package; a checkout has it beside.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
SAMPLES_FILE = ASSETS / "samples.h5"


def bundled_weights() -> dict[str, Path]:
    """Each bundled model's name and file."""
    return {path.stem: path for path in sorted((ASSETS / "weights").glob("*.safetensors"))}
