"""Clicking and orbiting in the window, beside Open3D on its own."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from benchmarks.clouds import chair, scan_of
from benchmarks.driving import open_window, wait_until
from benchmarks.measuring import Result, race, timed
from pfnet_core import load_model
from pfnet_core.datasets import SAMPLES
from pfnet_core.geometry import Points
from workbench.scene import Spheres
from workbench.state.layers import INPUT
from workbench.viewer.camera import Camera
from workbench.viewer.rendering import prefer_egl
from workbench.window import MainWindow

_CLICKS = 25


def measure(data: str) -> Iterator[Result]:
    with open_window(SAMPLES) as window:
        yield from _clicking(window)
        yield _orbiting(window)


def _clicking(window: MainWindow) -> Iterator[Result]:
    session, view = window.workspace.session, window.explore.view
    wait_until(lambda: session.result and view.at_rest)
    shown = Spheres.joined(list(view.scenes[0].values())).centres
    network, cloud = load_model(device="cpu").network, torch.from_numpy(shown).float()[None]
    bare_frame = _bare_open3d(shown, view.camera)

    def click(pixel: Points) -> None:
        before = session.result
        QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=QPointF(*pixel).toPoint())
        wait_until(lambda: session.result is not before)

    @torch.inference_mode()
    def bare() -> None:
        network(cloud[:, : network.input_size], cloud[:, 0])
        bare_frame()

    spots, times = cycle(_two_spots(window)), []
    for _ in range(_CLICKS):  # each side after the other's work, with cold caches
        first = timed(partial(click, next(spots)))
        smooth = first + timed(lambda: wait_until(lambda: view.at_rest))
        times.append((first, smooth, timed(bare)))
    first, smooth, theirs = map(median, zip(*times, strict=True))
    peer = "a bare Open3D frame and a forward pass"
    yield Result("click to a draft of the completion", peer, first, theirs, at_most=1.3)
    yield Result("click to its smooth frame", peer, smooth, theirs)


def _two_spots(window: MainWindow) -> Points:
    """The shape's highest and lowest pixel: a click on a generated point would not cut."""
    pixels, _ = window.explore.view.camera.project(chair().draw())
    return pixels[[pixels[:, 1].argmin(), pixels[:, 1].argmax()]]


def _orbiting(window: MainWindow) -> Result:
    points, session = scan_of(chair(), 1_000_000), window.workspace.session
    with TemporaryDirectory() as folder:
        np.save(file := Path(folder, "million.npy"), points)
        window.files.open(str(file))
        view = window.current_tab.view
        wait_until(lambda: session.document.file and not session.worker.busy and view.at_rest)

    def turn() -> None:
        view.set_camera(view.camera.orbited(3, 0))
        view.repaint()

    ours, theirs = race(turn, _bare_open3d(points, view.camera), repeats=3)
    work = f"orbiting a million points, {len(view.scenes[0][INPUT].radii):,} drawn"
    return Result(work, "Open3D drawing them all", ours, theirs, at_least=5)


def _bare_open3d(points: Points, camera: Camera) -> Callable[[], object]:
    """One frame of plain points that are already uploaded, read back as a window needs it."""
    prefer_egl()
    import open3d as o3d

    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
    canvas = o3d.visualization.Visualizer()
    canvas.create_window(width=camera.width, height=camera.height, visible=False)
    canvas.add_geometry(o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points)))
    return partial(canvas.capture_screen_float_buffer, do_render=True)
