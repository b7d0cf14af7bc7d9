from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder


@pytest.mark.parametrize(
    ("platform", "window"),
    [
        ("manylinux_2_35_x86_64", True),
        ("manylinux_2_34_x86_64", False),
        ("macosx_13_0_x86_64", False),
    ],
)
def test_the_window_is_installed_only_where_open3d_has_a_wheel(monkeypatch, platform, window):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: [platform])
    needs = WheelBuilder(str(Path(__file__).parents[2])).metadata.core.dependencies
    assert any(each.startswith("torch") for each in needs)
    assert any(each.startswith("open3d") for each in needs) == window
