"""Finding ShapeNet-Part in a folder or a zip, and reading all of it."""

import zipfile
from collections.abc import Callable
from importlib.resources.abc import Traversable
from pathlib import Path

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.shape import Shape
from pfnet_core.datasets.shapenet_layouts import is_layout_root, read_layout
from pfnet_core.errors import PFNetError

SHAPENET = Benchmark.SHAPENET_PART.value


class ShapeNetSource:
    """A copy as it was downloaded or unpacked."""

    name = SHAPENET
    version = 1

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        """Stays empty: a damaged copy is refused whole."""

    @staticmethod
    def is_at(path: Path) -> bool:
        """Whether `path` is a file, which can only be the zip, or a folder that holds a copy."""
        return not path.is_dir() or any(
            map(is_layout_root, filter(Path.is_dir, [path, *path.iterdir()]))
        )

    def read(self, progress: Callable[[int, int], None]) -> list[Shape]:
        if self.path.is_dir():
            return read_layout(self._find_root(self.path), progress)
        try:
            archive = zipfile.ZipFile(self.path)
        except zipfile.BadZipFile as error:
            raise PFNetError(
                f"{self.path} is neither a folder nor a whole zip file: choose ShapeNet-Part's "
                "folder or zip, and download it again if it was cut off."
            ) from error
        with archive:
            return read_layout(self._find_root(zipfile.Path(archive)), progress)

    def _find_root(self, top: Traversable) -> Traversable:
        """The data's own folder: `top`, or the one inside it that unzipping made."""
        if is_layout_root(top):
            return top
        roots = [child for child in top.iterdir() if child.is_dir() and is_layout_root(child)]
        if not roots:
            raise PFNetError(
                f"{self.path} is not ShapeNet-Part: it has neither a train_test_split folder "
                "nor ply_data_*.h5 files."
            )
        if len(roots) > 1:
            names = ", ".join(sorted(root.name for root in roots))
            raise PFNetError(f"{self.path} holds several data sets ({names}): choose one of them.")
        return roots[0]
