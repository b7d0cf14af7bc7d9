from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.strategies import clouds, positions
from workbench.processes.worker import Job, Worker, mailbox
from workbench.scene import Spheres, rgb
from workbench.state import palette
from workbench.viewer.camera import Camera
from workbench.viewer.picking import pick, pick_hole, pick_surface, point_on_globe
from workbench.viewer.rendering import render
from workbench.viewer.shading import Shot
from workbench.viewer.splats import draw_draft, draw_splats

sides = st.integers(100, 2000)
angles = st.floats(-7, 7), st.floats(-1.5, 1.5)
cameras = st.builds(Camera, sides, sides, *angles, st.floats(6, 9), orthographic=st.booleans())
pixels = st.tuples(st.floats(0, 2000), st.floats(0, 2000))
FROM_Z = Camera(200, 100, yaw=np.pi / 2, pitch=0)


def test_from_plus_z_x_is_right_and_y_is_up():
    (right, up), _ = FROM_Z.project([(1, 0, 0), (0, 1, 0)])
    assert right[0] > 100
    assert up[1] < 50
    assert np.linalg.det(FROM_Z.axes) == pytest.approx(1)


@given(cameras, positions)
def test_unprojecting_undoes_projecting(camera, point):
    assert_allclose(camera.unproject(*camera.project(point)), point, atol=1e-9)


@given(cameras, pixels)
def test_the_target_follows_a_pan_to_the_pixel(camera, move):
    before, after = (each.project(camera.target)[0] for each in (camera, camera.panned(*move)))
    assert_allclose(after - before, move, atol=1e-6)


@given(cameras, clouds(), pixels)
def test_a_framed_cloud_stays_in_view_while_orbiting(camera, cloud, move):
    shown, _ = camera.framing(cloud).orbited(*move).project(cloud)
    assert ((shown >= 0) & (shown <= (camera.width, camera.height))).all()


@given(cameras, st.floats(-7, 7))
def test_a_one_sided_scan_is_shown_from_its_front_and_a_little_aside(camera, turn):
    front = np.array([np.cos(turn), 0, np.sin(turn)])
    level = replace(camera.showing_both(front), pitch=0)
    assert 44 < np.degrees(np.arccos(-level.axes[2] @ front)) < 91


@given(cameras, pixels, st.booleans())
def test_the_handle_stays_on_its_globe(camera, cursor, far_side):
    point = point_on_globe(camera, cursor, 1.2, far_side=far_side)
    assert np.linalg.norm(point) == pytest.approx(1.2)


def test_picking_takes_the_front_sphere_or_a_close_one():
    def at(z, radius=0.1):
        return Spheres.of(np.array([[9.0, 9, 0], [0, 0, z]]), radius, rgb("#ffffff"))

    scene = {"back": at(-1), "front": at(1), "not drawn": at(2, radius=0)}
    assert pick(scene, FROM_Z, (100, 50)) == ("front", 1)
    assert pick(scene, FROM_Z, (112, 50)) == ("front", 1)
    assert pick(scene, FROM_Z, (150, 50)) is None
    assert pick({}, FROM_Z, (100, 50)) is None


def test_a_click_through_a_gap_stays_on_the_near_surface():
    cloud, camera = np.array([[0, 0, -0.5], [0.03, 0, 0.5]]), FROM_Z.resized(800, 800)
    assert pick_surface(cloud, camera, (400, 400)) == (0.03, 0, 0.5)


@given(cameras, positions)
def test_a_selection_sees_points_where_the_camera_does(camera, point):
    eye, rows = camera.pinhole
    *scaled, depth = rows @ (point - eye)
    assert_allclose(np.array(scaled) / depth, camera.project(point)[0], atol=0.1)


def holed_ball(towards, radius):
    points = np.random.default_rng(0).normal(size=(40_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points[np.linalg.norm(points - towards, axis=1) > radius]


@given(cameras, st.floats(0.15, 0.3), st.floats(-0.6, 0.6), st.floats(-0.5, 0.5))
def test_a_click_on_a_hole_marks_its_middle_and_not_the_far_wall(camera, radius, aside, miss):
    right, down, ahead = camera.axes
    middle = np.sin(aside) * right - np.cos(aside) * ahead
    cursor, _ = camera.project(middle + miss * radius * down)
    marked = pick_hole(holed_ball(middle, radius), 0.025, camera, tuple(cursor))
    assert np.linalg.norm(marked - middle) < 0.4 * radius


@pytest.fixture(scope="module")
def render_process():
    worker = Worker("test")
    yield worker
    worker.stop()


@pytest.fixture(params=[render, draw_draft])
def draw(request, qtbot, render_process):
    def draw(spheres, camera, meshes=()):
        replies, shot = [], Shot(spheres, camera, rgb("#000000"))
        if meshes and request.param is render:
            shot = replace(shot, spheres=spheres[np.arange(0)], meshes=meshes)
        render_process.submit(Job(partial(request.param, shot), replies.append, replies.append))
        qtbot.waitUntil(lambda: mailbox.deliver() or bool(replies), timeout=60_000)
        return replies[0].astype(int)

    return draw


def test_surfels_hide_the_far_side_and_a_hole_has_a_dark_edge(draw):
    camera = FROM_Z.resized(300, 300)
    points = holed_ball((0, 0, 1), 0.25)
    colours = np.where(points[:, 2:] > 0, rgb("#ff0000"), rgb("#00ff00"))
    picture = draw(Spheres.of(points, 0.025, colours, points), camera)
    gaps = np.hypot(*(np.mgrid[:300, :300] - 150))
    far_side = picture[..., 1] > picture[..., 0]
    assert far_side[gaps < 25].all()
    assert far_side[(gaps > 45) & (gaps < 100)].mean() < 0.01
    assert picture[far_side & (gaps > 28), 1].min() < 0.6 * picture[gaps < 15, 1].mean()


def test_a_mesh_covers_what_its_samples_do(draw):
    corners = np.array([[[-1.0, -1, 0], [1, -1, 0], [-1, 1, 0]]])
    points = np.random.default_rng(0).dirichlet(np.ones(3), 20_000) @ corners[0]
    samples = Spheres.of(points, 0.015, rgb("#ff0000"), np.array([0, 0, 1.0]))
    camera = FROM_Z.resized(300, 300)
    covered = draw(samples, camera, [replace(samples, triangles=corners)])[..., 0] > 40
    assert covered.sum() == pytest.approx(2 * (camera.focal_length / 5) ** 2, rel=0.08)


@pytest.mark.parametrize("orthographic", [False, True])
def test_a_sphere_is_drawn_shaded_where_the_camera_says(draw, orthographic):
    camera, centre = Camera(300, 200, orthographic=orthographic), (0.3, 0.2, -0.4)
    pixel, depth = camera.project(centre)
    centres = np.array([centre, camera.unproject(pixel, depth + 0.5)])
    colours = np.array([rgb("#ff0000"), rgb("#00ff00")])
    red, green, *_ = draw(Spheres.of(centres, np.array([0.3, 0.1]), colours), camera).T
    red = red.T
    y, x = np.nonzero(red > 65)
    assert_allclose((x.mean() + 0.5, y.mean() + 0.5), pixel, atol=0.5)
    assert len(x) == pytest.approx(np.pi * (0.3 * camera.scales(depth)) ** 2, rel=0.05)
    assert np.ptp(red[y, x]) > 80
    assert green.max() < 60


@given(clouds(), st.floats(0.3, 8), st.floats(0.01, 0.3))
def test_each_pixel_of_a_draft_shows_the_front_sphere(cloud, distance, radius):
    camera = Camera(90, 60, distance=distance)
    is_red = np.arange(len(cloud)) % 2 == 0
    colours = np.where(is_red[:, None], rgb("#ff0000"), rgb("#0000ff"))
    picture = draw_splats(Spheres.of(cloud, radius, colours), camera).reshape(-1, 4)

    centres, depths = camera.project(cloud)
    radii = np.clip(radius * camera.focal_length / depths, 1, 150)
    everywhere = np.mgrid[:90, :60].T.reshape(-1, 1, 2) + 0.5
    inside = radii - np.linalg.norm(everywhere - centres, axis=2)
    inside[:, depths - radius <= 0.05] = -np.inf
    clear = (np.abs(inside) > 0.75 + 0.03 * radii).all(axis=1)  # of every edge
    covered, front = (inside > 0).any(axis=1), np.where(inside > 0, depths, np.inf).argmin(axis=1)
    assert np.array_equal(picture[clear, 3] > 0, covered[clear])
    red = picture[:, 0] > picture[:, 2]
    assert np.array_equal(red[clear & covered], is_red[front][clear & covered])


def test_a_draft_of_many_large_spheres_is_drawn_smaller():
    cloud, camera = np.random.default_rng(0).normal(0, 0.3, (20_000, 3)), Camera(800, 400)
    shot = Shot(Spheres.of(cloud, 0.2, rgb("#ffffff")), camera, rgb("#000000"))
    height, width, _ = draw_draft(shot).shape
    assert width < 400
    assert width / height == pytest.approx(2, rel=0.02)


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def cielab(colour, vision):
    seen = np.clip(np.array(VISION[vision]) @ rgb(colour) ** 2.2, 0, 1)
    x, y, z = np.cbrt([[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]] @ seen)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_colours_stay_apart_for_colour_blind_users(vision):
    for pair in combinations([palette.INPUT, palette.MISSING, *palette.LEVELS, *palette.SCALES], 2):
        assert np.linalg.norm(cielab(pair[0], vision) - cielab(pair[1], vision)) > 20, pair
    for stops in (palette.ERROR_STOPS, palette.CONFIDENCE_STOPS, palette.INFLUENCE_STOPS):
        assert (np.diff([cielab(stop, vision)[0] for stop in stops]) > 0).all()
