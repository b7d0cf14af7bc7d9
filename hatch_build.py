"""Adds the window's packages wherever Open3D has a wheel. No marker can ask for glibc's version."""

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags

OPEN3D_PLATFORMS = {
    "macosx_11_0_arm64",
    "manylinux_2_35_aarch64",
    "manylinux_2_35_x86_64",
    "win_amd64",
}


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict) -> None:
        has_wheel = not OPEN3D_PLATFORMS.isdisjoint(platform_tags())
        window = metadata["optional-dependencies"]["window"] if has_wheel else []
        metadata["dependencies"] = [*self.config["library"], *window]
