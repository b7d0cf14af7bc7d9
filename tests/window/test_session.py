"""The state, with no window."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Cloud, read_cloud, write_cloud
from pfnet_core.cli import complete as command
from pfnet_core.datasets import Entry
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.evaluation.views import make_view
from pfnet_core.geometry import Mesh
from pfnet_core.models.hole_model import HoleModel
from pfnet_core.models.registry import find_model
from pfnet_core.scans.edits import Accept, Select
from tests.captures import tabletop
from tests.window.stubs import FOUND, LEG
from workbench.scene import rgb
from workbench.state import palette
from workbench.state.document import Cut, ScanFile, Sensor, ShapeName
from workbench.state.drawing import Painter, Pane
from workbench.state.evaluator import Scoring
from workbench.state.history import History
from workbench.state.layers import BY_PART, Scalars
from workbench.state.library import Filter

GHOST = rgb("#808080")
CHAIR = ShapeName("samples", "Chair", "sample-dining-chair")


@pytest.fixture
def session(workspace):
    workspace.session.open_source(CHAIR)
    workspace.settle()
    return workspace.session


@pytest.fixture
def opened(workspace, tmp_path, chair):
    def opened(points=None, name="scan.ply", **fields):
        points = FOUND.undo(chair.partial) if points is None else points
        write_cloud(tmp_path / name, Cloud(points, fields))
        workspace.session.open_source(ScanFile(str(tmp_path / name)))
        workspace.settle()
        return workspace.session

    return opened


def painter(session, growth=np.inf):
    return Painter(session.look, session.transform, GHOST, growth)


def scene(session, growth=np.inf):
    (picture,) = painter(session, growth).pictures(session.layers, session.result.completion)
    return picture.scene


def saved(workspace, target, layer=None):
    workspace.session.save(target, layer)
    workspace.settle()
    assert workspace.failures == []
    return read_cloud(target)


def test_a_gesture_is_one_step_and_a_new_step_ends_redo():
    history = History(0)
    for history.current in (1, 2, 3):
        assert not history.can_undo
    history.commit()
    assert history.before == 0
    history.undo()
    assert (history.current, history.after, history.can_undo) == (0, 3, False)
    history.redo()
    assert history.current == 3
    history.undo()
    history.current = 7
    history.commit()
    assert not history.can_redo


def test_filters_combine():
    entries = [
        Entry("a1", "Chair", "test"),
        Entry("b1", "Chair", "train"),
        Entry("1", "Mug", "val"),
    ]
    assert Filter().select(entries) == [0, 1, 2]
    assert Filter(category="Chair", split="train").select(entries) == [1]
    assert Filter(search=" CHAIR  a1 ").select(entries) == [0]
    assert Filter(search=".*").select(entries) == []


def test_a_crop_is_told_its_centroid_and_scored_as_the_papers_do(session):
    layers = session.layers
    given, missing, fine = (layers[name].points for name in ("input", "missing", "fine"))
    assert_allclose(session.result.completion.hole, missing.mean(axis=0))
    hole = Distances.between(fine, missing).errors
    whole = Distances.between(
        np.concatenate([given, fine]), np.concatenate([given, missing])
    ).errors
    assert layers["fine"].scores["missing"].accuracy == pytest.approx(hole.to_truth)
    assert [each.chamfer for each in layers["fine"].scores.values()] == pytest.approx(
        [hole.total, whole.total]
    )


def test_a_shape_is_saved_as_its_input_and_its_new_points(workspace, session, tmp_path):
    cloud = saved(workspace, tmp_path / "chair.npz")
    assert_array_equal(cloud.points[~cloud.generated], session.layers["input"].points)
    assert_array_equal(cloud.points[cloud.generated], session.layers["fine"].points)


def test_children_grow_out_of_their_parents_and_steps_show_the_levels_so_far(session):
    levels, growing = session.result.completion.levels, scene(session, 1.5)
    assert_allclose(growing["coarse"].centres, levels["coarse"])
    assert_allclose(
        growing["mid"].centres, (levels["coarse"].repeat(2, axis=0) + levels["mid"]) / 2
    )
    assert not growing["fine"].radii.any()
    session.go_to_stage(1)
    assert list(scene(session)) == ["input", "coarse"]
    session.go_to_stage(9)
    assert list(scene(session)) == ["input", "coarse", "mid", "fine"]


def test_a_selected_points_family_shows_even_from_hidden_levels(session):
    session.toggle("coarse")
    session.show(selected=("mid", 5))
    assert np.flatnonzero(scene(session)["coarse"].radii).tolist() == [2]
    in_colour = (scene(session)["fine"].colours != GHOST).any(axis=1)
    assert np.flatnonzero(in_colour).tolist() == [20, 21, 22, 23]


def test_levels_whose_sizes_do_not_divide_grow_and_have_families(told, workspace):
    told.sizes, session = {"seeds": 448, "dense": 16_384}, workspace.session
    session.open_source(CHAIR)
    completion = workspace.settle().completion
    assert len(scene(session, 1.5)["dense"].centres) == 16_384
    assert completion.family("dense", 16_383) == {"seeds": [447], "dense": [16_383]}


def test_errors_are_painted_both_ways(session):
    distances = Distances.between(session.layers["fine"].points, session.layers["missing"].points)
    session.show(colouring="accuracy")
    expected = palette.along(palette.ERROR_STOPS, distances.to_truth / 0.1)
    assert_allclose(scene(session)["fine"].colours, expected)
    session.show(colouring="completeness")
    expected = palette.along(palette.ERROR_STOPS, distances.from_truth / 0.1)
    assert_allclose(scene(session)["missing"].colours, expected)
    assert (scene(session)["fine"].colours == GHOST).all()
    session.show(colouring="")
    assert "missing" not in scene(session)
    session.toggle("missing")
    session.toggle("fine")
    session.show(colouring="completeness")
    to_mid = Distances.between(session.layers["mid"].points, session.layers["missing"].points)
    expected = palette.along(palette.ERROR_STOPS, to_mid.from_truth / 0.1)
    assert_allclose(scene(session)["missing"].colours, expected)
    session.show(colouring="")
    assert "missing" in scene(session)


def test_a_new_quantity_is_one_call_and_brings_its_legend(session):
    layer = session.layers["input"]
    layer.quantities["height"] = Scalars(layer.points[:, 1], "Height", low=-1, high=2)
    session.show(colouring="height")
    picture = painter(session).picture(session.layers)
    assert (picture.legend.title, picture.legend.ends) == ("Height", ("-1", "2"))
    assert len(np.unique(picture.scene["input"].colours, axis=0)) > 100


def test_another_model_labels_the_output_of_one_that_does_not_segment(workspace, session):
    session.choose_model("pfnet")
    assert workspace.settle().labelled_by is None
    session.show(colouring="wrong part")
    assert workspace.settle().labelled_by == "attention-pyramid"
    given = session.layers["input"]
    wrong = (scene(session)["input"].colours != GHOST).any(axis=1)
    assert 0 < wrong.mean() < 1
    assert_array_equal(wrong, given.values("predicted part") != given.values("true part"))


def test_a_model_that_regenerates_the_shape_is_shown_and_scored_as_such(workspace, session):
    session.choose_model("grjointnet")
    result = workspace.settle()
    assert list(scene(session)) == ["dense"]
    total = Distances.between(session.layers["dense"].points, session.sample.points).errors.total
    caption = painter(session).pane(Pane("grjointnet"), session.layers, result).caption
    assert caption.startswith(f"regenerates the whole shape\ncomplete: CD {total:.2f} ")
    session.go_to_stage(3)
    assert list(scene(session)) == ["input", "result"]
    assert list(scene(session, 1.5)) == ["sparse", "dense"]


def test_an_empty_result_can_be_shown_in_every_way(told, workspace, session):
    told.intact = True
    session.choose_model("any-scan")
    session.change(hint="find")
    result = workspace.settle()
    for colouring in ("", "accuracy", "completeness", "confidence", *BY_PART):
        session.show(colouring=colouring)
        assert np.isfinite(scene(session, 0.5)["coarse"].centres).all()
        picture = painter(session).pane(Pane("any-scan"), result.layers, result)
        assert not len(picture.scene["result"].centres)
    assert picture.caption.startswith("nothing added\nmissing: CD")
    assert result.answer.scores["missing"].accuracy == 0


def test_each_of_several_holes_is_completed(workspace, session):
    points = session.sample.points
    ends = [tuple(points[row]) for row in (points[:, 1].argmax(), points[:, 1].argmin())]
    session.cut(*(Cut(end, True, 0.1) for end in ends))
    completion = workspace.settle().completion
    assert len(session.layers["missing"].points) == 410
    assert completion.points[:512, 1].mean() > 0.4 > -0.4 > completion.points[512:, 1].mean()
    assert completion.family("fine", 1023)["coarse"] == [127]


def test_a_sensor_sees_its_own_side_and_the_shape_goes_to_any_scan(workspace, session):
    session.cut(sensor=Sensor((1, 0.3, 0.3), noise=0))
    assert workspace.settle().request.model.source == "any-scan"
    camera, missing = (session.layers[name].points for name in ("input", "missing"))
    assert camera[:, 0].mean() > missing[:, 0].mean()
    assert session.layers["input"].scores["complete"].accuracy == pytest.approx(0, abs=1e-6)
    session.cut(sensor=Sensor((1, 0.3, 0.3), lidar=True, noise=0.02))
    lidar = workspace.settle().layers["input"]
    assert len(lidar.points) < len(camera) / 2
    assert lidar.scores["complete"].accuracy > 0.05
    assert session.result.accept is None


def test_the_next_shape_is_spoiled_alike_and_a_file_waits_aside(workspace, session, opened):
    session.choose(category="Chair")
    session.remove_part(LEG)
    assert set(workspace.settle().layers["missing"].values("true part")) == {LEG}
    opened().accept()
    workspace.settle()
    session.open_source(replace(CHAIR, category="Airplane", id="sample-airliner"))
    workspace.settle()
    assert (session.document.cuts, session.choices.category) == ((Cut(),), None)
    assert session.has_unsaved_edits
    session.swap()
    assert "accepted" in workspace.settle().layers
    assert session.has_unsaved_edits
    session.undo()
    assert "accepted" not in workspace.settle().layers


@pytest.mark.parametrize(
    ("copies", "choices", "options"),
    [
        (1, {}, ""),
        (45, {}, ""),
        (1, {"min_confidence": 0.6, "count": 100}, "--min-confidence 0.6 --points 100"),
        (1, {"model": "attention-pyramid"}, "--model attention-pyramid"),
    ],
)
def test_saving_writes_what_the_command_does(
    workspace, opened, chair, tmp_path, copies, choices, options
):
    points = FOUND.undo(chair.partial).repeat(copies, axis=0)
    session = opened(points + np.random.default_rng(0).normal(0, 0.002, points.shape))
    session.choose(**choices)
    source, out = session.document.file.path, str(tmp_path / "a.ply")
    command.main([source, "-o", out, "--device", "cpu", *options.split()])
    expected = read_cloud(out)
    assert expected.generated.sum() == workspace.settle().count
    for _ in ("before", "after accepting"):
        written = saved(workspace, tmp_path / "b.ply")
        assert_array_equal(written.points, expected.points)
        for name in ("generated", "confidence", "part"):
            assert_array_equal(written.fields[name], expected.fields[name])
        session.accept()
        workspace.settle()


def test_the_network_runs_once_a_change_and_the_pose_is_found_once(told, workspace, opened):
    session = opened()
    told.runs.clear()
    session.choose(min_confidence=0.5)
    sure = workspace.settle()
    assert sure.completion.confidence.min() >= 0.5
    assert sure.count < sure.proposed
    session.choose(min_confidence=1)
    assert (workspace.settle().accept, told.runs) == (None, [])
    for x in (0.1, 0.2):
        session.change(hint=(x, 0, 0), final=False)
        workspace.settle()
    session.change()
    workspace.settle()
    assert told.runs == [FOUND, FOUND]


def test_a_dense_scan_is_a_surface_with_its_colours_fields_and_normals(opened):
    points = np.random.default_rng(0).normal(size=(70_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    black = dict.fromkeys(("red", "green", "blue"), np.zeros(70_000, "u1"))
    normals = dict(zip(("nx", "ny", "nz"), points.T, strict=True))
    session = opened(points * 500, intensity=points[:, 0], **black, **normals)
    given, new = scene(session)["input"], scene(session)["result"]
    assert given.radii[0] == pytest.approx(1.5 * (4 * np.pi / 60_000) ** 0.5, rel=0.05)
    assert np.abs((given.normals * given.centres).sum(axis=1)).mean() > 0.98
    assert given.colours.min() > 0.2
    assert len(new.centres) == pytest.approx(session.result.count * 6 / 7, abs=1)
    assert painter(session).picture(session.layers).legend.title == "Confidence"
    confidence = session.result.completion.confidence
    assert_allclose(new.colours, palette.along(palette.CONFIDENCE_STOPS, confidence))
    session.toggle("normals")
    assert np.linalg.norm(scene(session)["normals"].centres, axis=1).max() > 1.04
    session.show(colouring="field intensity")
    assert painter(session).picture(session.layers).legend.title == "intensity"


def test_a_reference_gives_errors_in_the_files_units(workspace, opened, chair, tmp_path):
    scores = []
    for unit in (1, 1000):
        whole = unit * FOUND.undo(np.concatenate([chair.partial, chair.missing]))
        write_cloud(truth := tmp_path / f"truth{unit}.ply", Cloud(whole))
        session = opened(whole[:1536], f"{unit}.ply")
        assert not session.result.answer.scores
        session.change(reference=ScanFile(str(truth)))
        answer = workspace.settle().answer
        scores.append(answer.scores["missing"].accuracy)
    assert scores[1] == pytest.approx(Distances.between(answer.points, whole).to_truth.mean())
    assert scores[1] == pytest.approx(1000 * scores[0], rel=0.02)
    assert answer.quantities["accuracy"].legend.detail == "in the file's units"
    assert list(painter(session).pane(Pane(level="truth"), session.layers, None).scene) == ["truth"]


@pytest.mark.parametrize("hint", [(296, 0, 0), "auto"])
def test_a_test_cuts_a_piece_as_large_as_the_real_hole_and_is_never_saved(
    told, workspace, opened, tmp_path, hint
):
    told.intact = True
    points = np.random.default_rng(0).normal(size=(20_000, 3))
    points *= 300 / np.linalg.norm(points, axis=1, keepdims=True)
    session = opened(points := points[np.linalg.norm(points - (300, 0, 0), axis=1) > 50])
    session.change(hint=hint)
    workspace.settle()
    session.test_at((0, 300, 0))
    missing = workspace.settle().layers["missing"].points
    assert np.linalg.norm(missing - (0, 300, 0), axis=1).max() == pytest.approx(50, rel=0.1)
    assert list(session.result.answer.scores) == ["missing"]
    assert_array_equal(saved(workspace, tmp_path / "out.ply").points, points.astype("f4"))


def test_a_complete_object_is_saved_as_it_came(told, workspace, opened, tmp_path):
    told.intact = True
    session = opened(name="scan.xyz")
    with (source := tmp_path / "scan.xyz").open("a") as text:
        text.write("\n\n")
    session.open_source(ScanFile(str(source)))
    assert "looks complete" in workspace.settle().remark
    saved(workspace, tmp_path / "a.xyz")
    assert (tmp_path / "a.xyz").read_bytes() == source.read_bytes()
    assert saved(workspace, tmp_path / "a.ply").fields == {}


def test_accept_waits_for_the_latest_hole_and_a_saved_scan_knows_its_new_points(
    workspace, opened, tmp_path
):
    session = opened()
    session.change(hint=(0, 0, 0.8))
    session.accept()
    accepted = workspace.settle().layers["accepted"].points
    assert accepted[:, 2].mean() == pytest.approx(0.8, abs=0.05)
    saved(workspace, tmp_path / "scan.ply")
    assert (session.document.edits, len(session.layers["input"].points)) == ((), 1536)
    assert len(saved(workspace, tmp_path / "new.xyz", "accepted")) == len(accepted)
    session.change(hint="auto")
    assert "completed before" in workspace.settle().remark
    session.change(hint=(0, 0, 0))
    assert workspace.settle().accept


def test_two_objects_are_refused_until_cropped_to_one(workspace, opened, chair):
    one = FOUND.undo(chair.partial)
    session = opened(np.concatenate([one, one + np.array([20, 0, 0])]))
    assert (session.result.completion, workspace.failures) == (None, [])
    assert "no single object" in session.result.remark
    box = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    session.edit(Select(box, (0, 0, -5), ((1, 0, 0), (0, 1, 0), (0, 0, 1)), keep=True))
    assert workspace.settle().accept


def test_points_that_were_never_judged_get_no_confidence(workspace, opened, chair, tmp_path):
    session = opened()
    session.edit(Accept(tuple(map(tuple, chair.missing[:20])), 20), hint=None)
    workspace.settle()
    assert "confidence" not in saved(workspace, tmp_path / "a.ply").fields
    session.change(hint="auto")
    mixed = saved(workspace, tmp_path / "a.ply").fields["confidence"]
    assert (set(mixed[:1536]), set(mixed[1536:1556])) == ({1}, {0})
    assert mixed[1556:].min() > 0


def test_accepting_all_finishes_a_scan_and_accepting_one_hole_does_not(workspace, opened):
    session = opened()
    for hint, finished in (((0, 0, 0), False), ("auto", True)):
        session.change(hint=hint)
        session.accept()
        workspace.settle()
        session.change(hint="auto")
        assert ("completed before" in workspace.settle().remark) == finished
        assert (session.result.accept is None) == finished


def test_a_hole_model_works_in_the_found_pose_and_can_match_the_density(workspace, session, opened):
    session.cut(Cut(share=0.1))
    session.choose(count="match")
    completion = workspace.settle().completion
    assert len(session.layers["result"].points) == completion.matching_count != 512
    opened().choose_model("attention-pyramid")
    result = workspace.settle()
    assert_array_equal(result.completion.pose.rotation, FOUND.rotation)
    assert_allclose(result.completion.hole, result.completion.estimate.position)


def test_a_plane_waits_to_be_cropped_and_is_no_failure(workspace, opened):
    session = opened(np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * (1, 0, 1))
    assert "no single object" in session.result.remark
    assert (len(session.layers["input"].points), workspace.failures) == (2000, [])


def test_a_save_has_the_latest_hole_and_what_is_opened_meanwhile_follows_it(
    workspace, opened, tmp_path
):
    session = opened()
    session.change(hint=(0, 0, 0.8))
    session.save(tmp_path / "scan.ply")
    session.open_source(CHAIR)
    workspace.settle()
    cloud = read_cloud(tmp_path / "scan.ply")
    assert cloud.points[cloud.generated, 2].mean() == pytest.approx(0.8, abs=0.05)
    assert session.document.source == CHAIR
    session.swap()
    assert len(workspace.settle().layers["accepted"].points) == cloud.generated.sum()
    assert workspace.failures == []


def test_a_shape_with_no_completion_is_not_saved_as_its_truth(workspace, session, tmp_path):
    session.change(hint=None)
    assert len(saved(workspace, tmp_path / "chair.npz")) == 1536
    session.save(tmp_path / "fine.npz", "fine")
    workspace.settle()
    assert workspace.failures == ["There are no fine points to write."]


def test_panes_are_answered_again_on_coming_back_to_a_document(workspace, session):
    comparison = workspace.comparison
    comparison.set_panes(Pane("pfnet"), Pane("mirror"))
    comparison.set_active(True)
    workspace.settle()
    comparison.set_active(False)
    for shape in (replace(CHAIR, id="sample-armchair"), CHAIR):
        session.open_source(shape)
        workspace.settle()
    comparison.set_active(True)
    workspace.settle()
    assert comparison.result_of("pfnet").request.document == session.document
    comparison.set_active(False)
    session.cut(Cut((0, 0, 1)))
    comparison.set_active(True)
    assert comparison.results == {}  # rather than the last crop's


def test_another_scan_keeps_the_model_alone(workspace, opened):
    session = opened()
    session.choose(model="pfnet", category="Table", min_confidence=0.9, count=99)
    choices = opened(name="other.ply").choices
    assert (choices.model, choices.category, choices.min_confidence) == ("pfnet", None, None)
    assert choices.count == "match"


def test_weights_are_read_again_when_chosen_again_and_bad_ones_are_refused(
    workspace, opened, tmp_path
):
    session, file, results = opened(), tmp_path / "latest.safetensors", []
    for _ in range(2):
        HoleModel("pfnet", find_model("pfnet").build()).save(file)
        session.choose_model(str(file))
        results.append(workspace.settle().completion.levels["fine"])
    assert not np.allclose(*results)
    (tmp_path / "notes.txt").write_text("not weights")
    session.choose_model(str(tmp_path / "notes.txt"))
    assert workspace.settle().request.model.source == session.model == str(file)
    assert ["not a weights file" in each for each in workspace.failures] == [True]
    assert session.shelf.models[-1] == str(file)


def test_a_scored_view_opens_as_it_was_scored(workspace, samples, tmp_path):
    (folder := tmp_path / "own" / "test" / "things").mkdir(parents=True)
    np.savetxt(folder / "desk.xyz", samples["sample-desk"].points)
    workspace.library.open(str(tmp_path / "own"))
    workspace.settle()
    evaluator = workspace.evaluator
    evaluator.start(Scoring(("any-scan",), "test", "view-any-pose"))
    workspace.settle()
    evaluator.open_case(0)
    view, layers = (
        make_view(workspace.library.dataset[0], "view-any-pose"),
        workspace.settle().layers,
    )
    assert_array_equal(layers["input"].points, view.partial)
    near = layers["result"].values("accuracy") < 0.03
    assert near.mean() == pytest.approx(evaluator.board.scores["any-scan"][0].precision, abs=0.01)


def test_a_doubt_about_the_file_is_shown(workspace, tmp_path, chair):
    unnamed = np.random.default_rng(0).integers(0, 256, (len(chair.partial), 4))
    np.savetxt(file := tmp_path / "a.xyz", np.column_stack([FOUND.undo(chair.partial), unnamed]))
    workspace.session.open_source(ScanFile(str(file)))
    workspace.settle()
    assert "columns 4 to 7" in workspace.session.sample.summary


def test_a_first_file_that_is_refused_leaves_a_shape_and_not_an_empty_window(workspace):
    workspace.library.open(then=lambda: workspace.session.open_source(ScanFile("nowhere.ply")))
    assert workspace.settle().request.document.source.id == "sample-dining-chair"
    assert ["nowhere.ply" in each for each in workspace.failures] == [True]


def test_a_mesh_is_drawn_as_its_faces_and_saved_with_them(workspace, tmp_path):
    ball = trimesh.creation.icosphere(2)
    write_cloud(file := tmp_path / "ball.obj", Mesh.of_triangles(ball.vertices, ball.faces[20:]))
    workspace.session.open_source(ScanFile(str(file)))
    workspace.settle()
    assert scene(workspace.session)["input"].triangles.shape == (300, 3, 3)
    mesh = saved(workspace, tmp_path / "whole.ply").mesh
    assert trimesh.Trimesh(mesh.vertices, mesh.triangles).is_watertight
    assert_allclose(mesh.vertices[mesh.triangles[:300]], ball.triangles[20:], atol=1e-6)
    workspace.session.save(file, "result")
    workspace.settle()
    assert "cannot replace the open scan" in workspace.failures[0]


def test_an_object_is_chosen_off_its_floor_and_saved_as_a_surface(workspace, opened, tmp_path):
    points, labels = tabletop()
    session = opened(points)
    findings = session.result.findings
    assert (findings.floor, findings.object_at((2, 0.5, 0.5))) == ("2 objects stand on a floor.", 2)
    assert set(scene(session)) == {"input", "result"}
    assert len(session.layers["floor"].points) == pytest.approx((labels == 0).sum(), rel=0.02)
    assert session.layers["input"].normals is None  # beads, since the floor does not count
    session.choose(subject=1, surface=True)
    about = workspace.settle().findings.surface
    assert set(scene(session)) == {"surface", "filled", "others"}
    session.save(tmp_path / "ball.stl", "surface")
    workspace.settle()
    ball = trimesh.load(tmp_path / "ball.stl")
    assert ball.volume == pytest.approx(4 / 3 * np.pi, rel=0.02)
    assert about.endswith(f"volume {ball.volume:.2f}, area {ball.area:.1f}")
    session.choose(surface=False)
    session.skip(1, skipped=True)
    assert workspace.settle().findings.holes[0].text.endswith("skipped")
    assert (session.result.count, workspace.failures) == (0, [])
    session.skip(99, skipped=True)  # as in a scene from a release that found more holes
    assert (workspace.settle().count, workspace.failures) == (0, [])
    beside_each = tuple(tuple(points[labels == number][0]) for number in (1, 2))
    session.edit(Accept(beside_each, 2), hint=None)
    assert_allclose(workspace.settle().layers["accepted"].points, beside_each[:1], atol=1e-5)
