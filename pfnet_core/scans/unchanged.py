"""Writing a scan to which nothing was added."""

import shutil
from pathlib import Path

from pfnet_core.formats import write_cloud
from pfnet_core.geometry import Cloud
from pfnet_core.storage.atomic import replacing


def write_unchanged(cloud: Cloud, source: Path, target: Path) -> list[str]:
    """Replace `target` with `cloud`, which was read from `source`: its very bytes, if they fit.

    Returns what was left behind.
    """
    texture = cloud.mesh and cloud.mesh.faces.texture
    links = texture and (texture.libraries or any(each.file for each in texture.materials))
    moved = links and source.absolute().parent != target.absolute().parent
    if source.suffix.lower() != target.suffix.lower() or moved:
        return write_cloud(target, cloud, overwrite=True)
    with replacing(target.expanduser()) as temporary:
        shutil.copyfile(source.expanduser(), temporary)
    return []
