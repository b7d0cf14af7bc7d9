"""What the window calls a model or a run."""

from pathlib import Path


def short_name(source: str) -> str:
    """With its folder, since every run's file has the same name."""
    return "/".join(Path(source).parts[-2:]).removesuffix(".safetensors")
