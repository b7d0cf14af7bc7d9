"""Writing a scan to which nothing was added."""

import shutil
from pathlib import Path

from pfnet_core.formats import write_cloud
from pfnet_core.geometry import Cloud
from pfnet_core.storage.atomic import replacing


def write_unchanged(cloud: Cloud, source: Path, target: Path) -> None:
    """Replace `target` with `cloud`, which was read from `source`: its very bytes, if they fit."""
    if source.suffix.lower() == target.suffix.lower():
        with replacing(target.expanduser()) as temporary:
            shutil.copyfile(source.expanduser(), temporary)
    else:
        write_cloud(target, cloud, overwrite=True)
