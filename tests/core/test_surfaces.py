"""The geometry between a capture and its surface, which needs no network."""

import numpy as np
import pytest
import trimesh
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from pfnet_core.evaluation.scans import gaps
from pfnet_core.geometry.vectors import dot
from pfnet_core.pipeline.sights import evident_sight
from pfnet_core.surfaces.blending import blended
from pfnet_core.surfaces.floors import BACKGROUND, Floor, find_layout
from pfnet_core.surfaces.free_space import Sight, seen_through
from pfnet_core.surfaces.holes import find_holes
from pfnet_core.surfaces.measures import measure
from pfnet_core.surfaces.normals import outward_normals
from pfnet_core.surfaces.painting import continued_values
from pfnet_core.surfaces.reconstruction import reconstruct
from pfnet_core.surfaces.rims import find_rims
from pfnet_core.surfaces.stitching import find_borders, stitched, welded
from pfnet_core.surfaces.surfels import Surfels
from tests.captures import ball, cup, holed, sampled, tabletop, without
from tests.strategies import offsets, rotations, seeds, units

NONE = np.empty((0, 3))


def holes_of(points, planes=(), **options):
    surfels = Surfels.of(points)
    return find_holes(surfels, find_rims(surfels), lambda: np.reshape(planes, (-1, 4)), **options)


def sheet(count=6000, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 3)) * (1, 1, 0)


@settings(max_examples=4)
@given(seeds, rotations, units, offsets)
def test_a_floor_and_what_stands_on_it_are_found_in_any_pose(seed, rotation, unit, offset):
    points, truth = tabletop(seed)
    points = points @ rotation * unit + offset
    layout = find_layout(points)
    assert layout.floor.up @ rotation[2] > 0.9999
    assert np.mean(layout.labels(points) == truth) > 0.99


@settings(max_examples=4)
@given(seeds, rotations)
def test_a_post_that_casts_a_shadow_stands_on_a_floor(seed, rotation):
    floor, post = sheet(8000, seed), sampled(trimesh.creation.cylinder(0.05, 1.2), 3000, seed)
    floor = floor[(floor[:, 0] > 0.05) | (abs(floor[:, 1]) > 0.05)]
    post = post[post[:, 0] > 0] + (0, 0, 0.6)
    layout = find_layout(np.concatenate([floor, post]) @ rotation)
    assert (layout.labels(post[post[:, 2] > 0.05] @ rotation) == 1).all()
    foot = sheet(600, seed) * 0.25 + (0, 0, 1.2)
    edge = sheet(400, seed) @ [[0, 0, 0.03], [0, 1, 0], [0, 0, 0]] + (1, 0, -0.03)
    for of_a_table in (foot, edge):
        assert find_layout(np.concatenate([floor, post, of_a_table]) @ rotation) is None
    assert find_layout(np.concatenate([floor, post * (1, 1, 3.5)]) @ rotation) is None
    lower_ground = sheet(150, seed) * 0.15 + (1.2, 0, -0.8)
    assert find_layout(np.concatenate([floor, post, lower_ground]) @ rotation) is not None


@settings(max_examples=4)
@given(seeds, rotations)
def test_the_facing_ends_of_a_broken_leg_are_no_openings(seed, rotation):
    leg = sampled(trimesh.creation.capsule(2, 0.3), 16_000, seed)
    holes = holes_of(leg[abs(leg[:, 2]) > 0.3] @ rotation)
    assert [hole.kind for hole in holes] == ["edge", "edge"]
    rod = sampled(trimesh.creation.capsule(1.5, 0.08), 3000, seed)
    holes = holes_of(np.concatenate([leg[abs(leg[:, 2]) > 0.3], rod]) @ rotation)
    assert [hole.is_opening for hole in holes[:2]] == [True, True]


@pytest.mark.parametrize("seed", range(4))
def test_each_of_two_breaks_in_one_leg_is_found(seed):
    leg = sampled(trimesh.creation.capsule(4, 0.3), 20_000, seed)
    holes = holes_of(leg[abs(abs(leg[:, 2]) - 0.75) > 0.25])
    assert [hole.kind for hole in holes] == ["edge"] * 4


@pytest.mark.parametrize("legs", [[(0, 0)], [(x, y) for x in (-0.6, 0.6) for y in (-0.6, 0.6)]])
@pytest.mark.parametrize("thickness", [0, 0.06])
def test_a_tables_top_is_no_floor(legs, thickness):
    top = np.concatenate([sheet(2000, 1), sheet(2000, 2) + np.array([0, 0, thickness])])
    leg = sampled(trimesh.creation.cylinder(0.05, 1.2), 300) - (0, 0, 0.6)
    assert find_layout(np.concatenate([top, *(leg + np.array([x, y, 0]) for x, y in legs)])) is None


@settings(max_examples=4)
@given(seeds, rotations, units, offsets)
@example(22, np.eye(3), 1, (0, 0, 0))  # where the narrow band only seems the surer
def test_a_hole_is_measured_and_continued_as_precisely_as_the_scan(seed, rotation, unit, offset):
    rest, missing = without(ball(seed=seed), (0, 0, 1), 0.5)
    rest = rest + np.random.default_rng(seed).normal(0, 0.002, rest.shape)
    (hole,) = holes_of(rest @ rotation * unit + offset)
    new = (hole.patch.points - offset) / unit @ rotation.T
    assert hole.width / unit == pytest.approx(1, abs=0.07)
    assert np.abs(np.linalg.norm(new, axis=1) - 1).mean() < 2 * 0.002
    assert gaps(missing, np.concatenate([new, rest])).max() < 0.08


def test_detail_is_carried_over_from_the_mirror_image():
    def rippled(directions):
        return directions * (1 + 0.025 * np.cos(22 * directions[:, 2:]))

    rest, _ = without(rippled(ball(12_000)), (1, 0, 0), 0.45)
    (hole,) = holes_of(rest, [(0.9998, 0.02, 0, 0.01)])
    new = hole.patch.points
    assert hole.patch.mirrored
    assert np.abs(new - rippled(new / np.linalg.norm(new, axis=1)[:, None])).mean() < 0.002


def test_a_whole_surface_a_mouth_and_the_gaps_between_slats_are_no_holes():
    assert holes_of(ball()) == []
    assert [(hole.kind, hole.patch) for hole in holes_of(cup())] == [("mouth", None)]
    assert [hole.kind for hole in holes_of(cup() * (1, 0.8, 1))] == ["mouth"]
    back = sheet(9000)
    slots = (np.abs(np.abs(back[:, 0]) - 0.4) < 0.12) & (np.abs(back[:, 1]) < 0.6)
    found = [(hole.kind, hole.patch) for hole in holes_of(back[~slots])]
    assert found == [("edge", None), ("gap", None), ("gap", None)]


@settings(max_examples=3)
@given(rotations)
@pytest.mark.parametrize(
    ("profile", "are_open"),
    [
        ([(1 + 0.3 * np.cos(turn), 0.3 * np.sin(turn)) for turn in np.linspace(0, np.pi)], False),
        ([(1, 0), (1, 2)], True),
        ([(0.3, -0.12), (0.3, 0), (0.36, 0.05), (0.9, 0.07), (1, 0.13), (1, 0.21)], True),
        ([(0.25, 0.8), (0.3, 0), (0.9, 0), (1, 0.8)], True),
    ],
    ids=["half a ring", "a tube", "a footed saucer", "a cake tin"],
)
def test_two_round_rims_are_openings_unless_of_a_ring(profile, are_open, rotation):
    mesh = trimesh.creation.revolve(np.array(profile), sections=64)
    points = trimesh.sample.sample_surface_even(mesh, 8000, seed=0)[0]
    assert [hole.is_opening for hole in holes_of(points @ rotation)] == [are_open] * 2
    borders = find_borders(mesh.vertices @ rotation, mesh.faces)
    holes = find_holes(Surfels.of(points @ rotation), [], lambda: np.empty((0, 4)), borders=borders)
    assert [hole.is_opening for hole in holes] == [are_open] * 2


@pytest.mark.parametrize(("ripple", "is_patched"), [(0, True), (0.012, False)])
def test_a_steep_wall_is_continued_only_where_that_is_certain(ripple, is_patched):
    x, y, z = ball(12_000).T
    points = np.column_stack([x, y, z]) * (1 + ripple * np.sin(7 * x + 5 * z))[:, None]
    (hole,) = holes_of(points[z < 0.45 + 0.3 * x * y])
    assert hole.rim.is_steep
    assert (hole.kind, bool(hole.patch)) == ("hole", is_patched)


def test_what_the_sensor_looked_through_is_free_and_no_hole():
    front = without(sheet(), (0, 0, 0), 0.3)[0]
    sight = Sight(
        np.array([0, 0, 5.0]),
        np.concatenate([front, without(0.5 * sheet(), 0, 0.35)[1] - (0, 0, 1)]),
    )
    before, behind, beside, within = (0.6, 0, 0.5), (0.6, 0, -0.5), (3, 0, 0), (0, 0, 0)
    free = seen_through([sight], np.array([before, behind, beside, within]), 0.05)
    assert free.tolist() == [True, False, False, True]
    assert [hole.kind for hole in holes_of(front)] == ["edge", "hole"]
    assert [hole.kind for hole in holes_of(front, sights=[sight])] == ["edge", "gap"]


def test_the_opening_in_a_frame_that_is_seen_from_one_side_gets_no_patch():
    x, y, z = sampled(trimesh.creation.torus(1, 0.4), 30_000).T
    front = np.column_stack([x, y, z + 0.15 * x * y])[z > 0.18]
    assert "hole" in [hole.kind for hole in holes_of(front)]
    found = holes_of(front, sights=[Sight(np.array([0, 0, 5.0]), front)])
    assert [(hole.kind, hole.patch) for hole in found] == [("edge", None)] * 2


@pytest.mark.parametrize("overlap", [0, 0.04])
def test_guesses_meet_the_rim_with_no_step(overlap):
    rest = without(ball(12_000), (0, 0, 1), 0.7)[0]
    missing = without(ball(12_000), (0, 0, 1), 0.7 + overlap)[1]
    surfels = Surfels.of(rest)
    moved = blended(1.03 * missing, surfels, find_rims(surfels), 0.1)
    steps, distances = np.abs(np.linalg.norm(moved, axis=1) - 1), gaps(missing, rest)
    assert steps[distances < 0.04].mean() < 0.005
    assert_allclose(steps[distances > 0.35], 0.03)


def test_the_back_of_a_slab_is_not_drawn_onto_its_front():
    rng = np.random.default_rng(0)
    front = rng.uniform(-1, 1, (8000, 3)) * (1, 1, 0)
    back = rng.uniform(-1.05, 1.05, (8000, 3)) * (1, 1, 0) - (0, 0, 0.06)
    surfels = Surfels.of(front)
    moved = blended(back, surfels, find_rims(surfels), 0.1)
    assert np.mean(np.abs(moved - back)[:, 2] > 0.02) < 0.05


def test_normals_face_outwards_on_both_sides_of_a_ring_and_a_sheet_has_no_outside():
    points = sampled(trimesh.creation.torus(1, 0.35), 4000)
    normals, sidedness = outward_normals(Surfels.of(points))
    core = points * (1, 1, 0) / np.linalg.norm(points[:, :2], axis=1)[:, None]
    assert (dot(normals, points - core) > 0.3).all()
    assert np.median(sidedness) > 0.9
    assert outward_normals(Surfels.of(sheet(1000)))[1].max() < 0.1


def test_colours_go_on_from_the_rim_without_streaks():
    rest, missing = without(sheet(), (0, 0, 0), 0.5)
    errors = np.abs(continued_values(rest, rest[:, :1], missing) - missing[:, :1])
    nearest = rest[Surfels.of(rest).nearest(missing)[1]]
    assert errors.mean() < 0.75 * np.abs(nearest - missing)[:, 0].mean()


def test_a_solid_with_a_gap_is_closed_true_to_its_points_at_a_surveys_offset():
    centre = np.array([500_000, 4_500_000, 100])
    vertices, triangles = reconstruct(without(ball(), (0, 0, 1), 0.3)[0] + centre, NONE)
    found = measure(vertices, triangles)
    assert found.manifold
    assert (found.volume, found.area) == pytest.approx((4 / 3 * np.pi, 4 * np.pi), rel=0.02)
    assert np.abs(np.linalg.norm(vertices - centre, axis=1) - 1).mean() < 0.004


def test_a_sheet_and_a_wire_are_kept_and_a_mouth_stays_open():
    wire = np.linspace((0, 0, 0), (0, 0, 1), 60) + np.random.default_rng(0).normal(
        0, 0.002, (60, 3)
    )
    points = np.concatenate([sheet(3000), wire])
    vertices, triangles = reconstruct(points, NONE)
    assert measure(vertices, triangles).manifold
    assert max(gaps(points, vertices).max(), gaps(vertices, points).mean()) < 0.06
    vertices, triangles = reconstruct(cup(), NONE, openings=find_rims(Surfels.of(cup())))
    assert 0 < measure(vertices, triangles).volume < 0.3 * 2 * np.pi
    assert gaps(np.array([[0, 0, 2.0]]), vertices) > 0.8


def test_chance_gaps_between_a_sheets_points_leave_few_pinholes():
    points = sheet() + np.random.default_rng(0).normal(0, 0.003, (6000, 3))
    vertices, triangles = reconstruct(points, NONE)
    assert (2 - len(vertices) + len(triangles) / 2) / 2 < 5  # the genus, by Euler's formula


@settings(max_examples=12)
@given(seeds, st.integers(1, 6), st.booleans())
def test_any_holes_of_a_mesh_are_stitched_to_a_closed_one(seed, count, split):
    rng, whole = np.random.default_rng(seed), trimesh.creation.icosphere(3)
    mesh = holed(whole, *((centre, rng.uniform(0.1, 0.4)) for centre in ball(count, seed)))
    if split:  # as along a texture's seams
        mesh.unmerge_vertices()
    vertices = np.asarray(mesh.vertices)
    triangles = welded(vertices, np.asarray(mesh.faces))
    for border in find_borders(vertices, triangles):
        new, patch = stitched(vertices, triangles, border, NONE)
        vertices, triangles = np.concatenate([vertices, new]), np.concatenate([triangles, patch])
    found = measure(vertices, triangles)
    assert found.manifold
    assert found.volume == pytest.approx(whole.volume, rel=0.01)


def test_an_open_a_pinched_and_an_inverted_mesh_are_told_from_a_sound_one():
    box = trimesh.creation.box()
    assert measure(box.vertices, box.faces) == pytest.approx((6, 1, True, True, False))
    assert measure(box.vertices, box.faces[:, ::-1]).volume == pytest.approx(-1)
    assert not measure(box.vertices, box.faces[1:]).closed
    assert measure(box.vertices, np.tile(box.faces[1:], (2, 1))).has_border
    pair = (
        np.concatenate([box.vertices, box.vertices + 1]),
        np.concatenate([box.faces, box.faces + 8]),
    )
    assert measure(*pair)[2:] == (True, False, False)


def test_a_wall_behind_a_table_is_background():
    points, truth = tabletop()
    wall = sheet(1500)[:, [0, 2, 1]] * (4, 1, 1.5) + (0, 4, 1.5)
    labels = find_layout(both := np.concatenate([points, wall])).labels(both)
    assert np.mean(labels == np.append(truth, np.full(len(wall), BACKGROUND))) > 0.98


def test_a_guess_that_floats_apart_from_the_scan_is_no_part_of_its_mesh():
    sphere = Rotation.random(6000, np.random.default_rng(0)).apply([0, 0, 1])
    vertices, _ = reconstruct(sphere, 0.3 * sphere[:540] + (2, 0, 0))
    assert np.linalg.norm(vertices, axis=1).max() < 1.1


def block(low, high, count):
    return sampled(trimesh.creation.box(bounds=(low, high)), count)


def ground():
    return np.random.default_rng(0).uniform(-2, 2, (6000, 3)) * (1, 1, 0)


def test_a_floor_is_found_though_a_bulky_thing_shades_half_of_it():
    x, y, _ = (floor := ground()).T
    lit = floor[(y < -1) | (np.abs(x) > 0.6 + 0.45 * (y + 1))]
    points = np.concatenate([lit, block((-0.6, -1, 0.05), (0.6, -0.2, 1), 3000)])
    assert len(lit) < 0.55 * len(floor)
    assert find_layout(points).count == 1


@settings(max_examples=3)
@given(rotations, units)
def test_a_half_hidden_leg_and_a_loose_piece_are_the_chairs_and_a_bottle_is_not(rotation, unit):
    seat = block((-0.4, -0.4, 0.8), (0.4, 0.1, 0.85), 4000)
    legs = [block((x - 0.03, -0.4, 0), (x + 0.03, -0.34, 0.8), 800) for x in (-0.37, 0.37)]
    far_leg = block((0.3, 0.2, 0), (0.36, 0.26, 0.45), 450)
    far_edge = block((-0.4, 0.22, 0.8), (0.1, 0.27, 0.85), 450)
    bottle = block((0.9, 0, 0), (0.98, 0.08, 0.4), 500)
    chair = np.concatenate([seat, *legs, far_leg, far_edge])
    layout = find_layout(np.concatenate([ground(), chair, bottle]) @ rotation * unit)
    for number, points in enumerate((chair, bottle), 1):
        assert set(layout.labels(points[points[:, 2] > 0.05] @ rotation * unit)) == {number}


def test_a_table_with_all_its_legs_takes_in_no_bottle_and_no_flat_thing():
    top = block((-0.6, -0.4, 0.7), (0.6, 0.4, 0.75), 5000)
    corners = [np.array([x, y, 0]) for x in (-0.58, 0.52) for y in (-0.38, 0.32)]
    table = np.concatenate(
        [top, *(block(at, np.add(at, (0.06, 0.06, 0.7)), 500) for at in corners)]
    )
    bottle, mat = (
        block((0.72, 0, 0), (0.8, 0.08, 0.3), 300),
        block((0, 0.55, 0), (0.2, 0.7, 0.02), 200),
    )
    layout = find_layout(np.concatenate([ground(), table, bottle, mat]))
    assert set(layout.labels(bottle[bottle[:, 2] > 0.05])) == {2}
    assert 1 not in layout.labels(mat)


def test_a_book_on_a_floor_is_a_solid():
    points = block((-1, -1.5, 0), (1, 1.5, 0.08), 6000)
    points = points[points[:, 2] > 0]
    sidedness = outward_normals(Surfels.of(points), np.array([0, 0, 1.0]))[1]
    assert np.median(sidedness) > 0.9


@pytest.mark.parametrize("height", [0, 0.01, 0.03])
def test_a_guessed_sole_leaves_no_cavity_above_the_floor(height):
    points = block((-1, -1, 0), (1, 1, 0.6), 12_000)
    on_sole, floor = points[:, 2] < 1e-9, Floor(np.array([0, 0, 1.0, 0]), 0.005)
    mesh = reconstruct(points[~on_sole], points[on_sole] + (0, 0, height), floor)
    assert measure(*mesh).volume == pytest.approx(2.4, rel=0.03)


def test_the_guessed_top_of_a_mat_is_no_sole():
    points = block((-1, -1, 0), (1, 1, 0.04), 24_000)
    points, floor = points[points[:, 2] > 0], Floor(np.array([0, 0, 1.0, 0]), 0.005)
    mesh = reconstruct(points[points[:, 0] < 0], points[points[:, 0] >= 0], floor)
    assert measure(*mesh).volume == pytest.approx(0.16, rel=0.1)


def test_a_bowl_on_a_floor_gets_no_saucer():
    points = ball(12_000)
    bowl = points[points[:, 2] < 0] + (0, 0, 1)
    sight, floor = Sight(np.array([0, 2.0, 5]), bowl), Floor(np.array([0, 0, 1.0, 0]), 0.005)
    vertices, _ = reconstruct(bowl, bowl[:0], floor, [sight])
    assert gaps(vertices, bowl).max() < 0.12


def test_a_seat_that_is_seen_from_above_grows_no_belly():
    seat = np.random.default_rng(0).uniform(-1, 1, (6000, 3)) * (1, 1, 0) + (0, 0, 2)
    leg = block((0.9, 0.9, 0), (1, 1, 2), 1000)
    floor = Floor(np.array([0, 0, 1.0, 0]), 0.005)
    vertices, _ = reconstruct(both := np.concatenate([seat, leg]), seat[:0], floor)
    assert gaps(vertices, both).max() < 0.12


def test_no_sensor_stands_close_behind_a_ball():
    points = ball(6000)
    front, back = points[points[:, 2] > 0.3], points[points[:, 2] <= 0.3]
    (sight,) = evident_sight(np.array([(0, 0, -1.2), (0, 0, 4)]), front, back)
    assert sight.position[2] > 0
