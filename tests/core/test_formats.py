import struct

import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Cloud, PFNetError, read_cloud, write_cloud
from pfnet_core.formats import WRITABLE, AmbiguousColumnsError, common, ply

SURVEY = np.array([500_000, 4_500_000, 100])
POINTS = (np.random.default_rng(0).uniform(-2, 2, (12, 3)) + SURVEY).round(3)
PLY = "ply\nformat {}\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
FACES = "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
PCD = (
    "VERSION .5\nFIELDS X Y Z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 12\nHEIGHT 1\nPOINTS 12\nDATA ascii\n"
)
# A 2 x 1 quad and a triangle of area 1 beside it.
CORNERS = np.array([[0, 0, 0], [2, 0, 0], [2, 1, 0], [0, 1, 0], [4, 0, 0]])
CORNER_LINES = "".join(f"{x} {y} {z}\n" for x, y, z in CORNERS)


def lines(form="{x} {y} {z}\n"):
    return "".join(
        form.format(n=n, x=x, y=y, z=z) for n, (x, y, z) in enumerate(POINTS.tolist(), 1)
    )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cloud(folder / name, **options)

    return read


TYPED = {
    "plain.xyz": lines(),
    "unended.xyz": lines("{x} {y} {z:.3f}\n")[:-1],
    "blank.XYZ": "\n\n" + lines("  {x}   {y}\t{z} \n\n"),
    "order.csv": "Z,x,Y\n" + lines("{z},{x},{y}\n"),
    "id.txt": lines("{n} {x} {y} {z}\n"),
    "title.csv": "Room 2,,,\n,,,\nid,X (m),Y (m),Z (m)\n" + lines("{n},{x},{y},{z}\n") + ",,,\n",
    "survey.csv": "Name,Northing,Easting,Elevation\n" + lines("P{n},{y},{x},{z}\n"),
    "units.csv": "z,y,x\nm,m,m\n" + lines("{z},{y},{x}\n"),
    "count.pts": "12\n" + lines("{x} {y} {z} -5 1 2 3\n"),
    "comment.asc": "//Z,Y,X\n12\n" + lines("{z},{y},{x},\n"),
    "ascii.ply": PLY.format("ascii 1.0", 12) + "end_header\n" + lines(),
    "ascii.pcd": PCD + lines(),
}


@pytest.mark.parametrize("name", TYPED)
def test_files_as_people_save_them_keep_their_millimetres(read, name):
    assert_array_equal(read(name, TYPED[name]).points, POINTS)


PTX = "1\n12\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
WITH_HEADERS = {name: TYPED[name] for name in ("ascii.ply", "ascii.pcd")} | {
    "a.ptx": PTX + lines("{x} {y} {z} 0.5\n"),
    "a.obj": lines("v {x} {y} {z}\n"),
    "a.off": "OFF\n12 0 0\n" + lines(),
}


@pytest.mark.parametrize("name", WITH_HEADERS)
def test_any_line_ending_will_do_and_utf_16_is_named(read, name):
    for end in ("\r", "\r\n"):
        content = WITH_HEADERS[name].replace("\n", end)
        assert_array_equal(read(name, content.encode("utf-8-sig")).points, POINTS)
    with pytest.raises(PFNetError, match="saved as UTF-16"):
        read(name, content.encode("utf-16"))


def test_a_time_declared_as_float_keeps_its_digits(read):
    header = PLY.format("ascii 1.0", 12) + "property float t\nproperty float i\nend_header\n"
    fields = read("a.ply", header + lines("{x} {y} {z} 1700000000.25 0.1\n")).fields
    assert (float(fields["t"][0]), fields["i"].dtype) == (1700000000.25, np.float32)


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("a.ptx", PTX + lines("{x} {y} {z} 9 8 7\n"), {"red": 9, "green": 8, "blue": 7}),
        ("a.ptx", PTX + lines("{x} {y} {z} 1 900 8 7\n"), {"intensity": 1, "red": 900}),
        ("a.off", "OFF\n12 0 0\n" + lines("{x} {y} {z} 5\n"), {"column_4": 5}),
        ("a.off", "STCOFF\n12 0 0\n" + lines("{x} {y} {z} 9 8 7 0 1\n"), {"blue": 7, "t": 1}),
    ],
    ids=range(4),
)
def test_values_after_the_coordinates_keep_their_meaning(read, name, content, first):
    fields = read(name, content).fields
    assert {key: fields[key][0] for key in first} == first


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("a.obj", lines("v {x} {y} {z} 0.5\n"), "the vertices' other values"),
        ("a.obj", lines("v {x} {y} {z}\n") + "vn 0 0 1\nf 1//1 2//1 3//1\nf 1 3 4", "the normals"),
        ("a.obj", "# offset 5 6 7\n" + lines("v {x} {y} {z}\n"), "the comments"),
        ("a.off", f"OFF\n5 2 0\n{CORNER_LINES}3 0 1 2 9 8 7\n3 1 4 2", "the colours of the faces"),
        ("a.ptx", WITH_HEADERS["a.ptx"], "the rows and columns"),
    ],
    ids=range(5),
)
def test_what_is_not_read_is_named(read, tmp_path, name, content, label):
    assert label in write_cloud(tmp_path / "a.ply", read(name, content))


def test_an_objs_two_cornered_faces_are_lines(read, tmp_path):
    cloud = read("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 3 4\nf 1 2 3\nf 1 4")
    assert cloud.mesh.faces.corners.tolist() == [0, 1, 2]
    assert "the lines" in write_cloud(tmp_path / "b.obj", cloud)


def test_an_obj_keeps_the_comments_at_its_top(read, tmp_path):
    cloud = read("a.obj", "# offset 5 6 7\n" + WITH_HEADERS["a.obj"])
    assert write_cloud(tmp_path / "a.obj", cloud) == []
    assert (tmp_path / "a.obj").read_text().startswith("# offset 5 6 7\nv ")


@given(
    st.sampled_from(";\t |,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.booleans(),
    st.permutations("xyzn"),
)
def test_any_dialect_gives_the_same_points(read, delimiter, encoding, end, comma, quoted, order):
    quote = '"' * (quoted or (comma and delimiter == ","))
    body = lines(delimiter.join(f"{quote}{{{name}}}{quote}" for name in order) + end)
    text = f"Größe{end}{delimiter.join(order)}{end}{body.replace('.', ',' if comma else '.')}"
    assert_array_equal(read("any.csv", text.encode(encoding)).points, POINTS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ply", "", "empty"),
        ("a.ply", "version https://git-lfs.github.com/spec/v1\n", "LFS pointer"),
        ("a.ply", PLY.format("ascii 1.0", 13) + "end_header\n" + lines(), "13 points and holds 12"),
        ("a.ply", PLY.format("binary_big_endian 1.0", 2 * 10**9) + "end_header\n", "holds 0"),
        ("a.ply", PLY.format("ascii 1.0", 5) + FACES + CORNER_LINES + "4 0 1 2 3\n", "face list"),
        ("a.pcd", PCD + lines()[:-40], "cut short"),
        ("a.pts", "13\n" + lines(), "13 points and holds 12"),
        ("a.xyz", lines() + "1.5 2.", "line 13 has 2 of"),
        ("a.xyz", lines() + "1.5 2.5 oops\n", "'oops' on line 13"),
        ("a.xyz", "1.5 2.5 oops\n" + lines(), "'oops' on line 1 "),
        ("a.txt", lines("{x}\t{y}\t1,234\n"), "mix decimal points and commas"),
        ("a.csv", "lat,lon,height\n1.5,2.5,3\n", "project it"),
        ("a.xyz", "nan nan nan\n", "none of its points"),
        ("a.xyz", lines() + "1 2 3e200\n", "coordinate beyond"),
        ("a.obj", "v 1 2 3\nv 1 2", "line 2 is incomplete"),
        ("a.obj", "v 1 2 3\nv 1 2 4\nf 1 2", "line 3 is incomplete"),
        ("a.off", f"OFF\n5 2 0\n{CORNER_LINES}4 0 1 2 3\n", "cut short"),
        ("a.stl", "solid\nfacet normal 0 0 1\n", "cut short"),
        ("a.csv", "id,x,y\n" + lines("{n},{x},{y}\n"), "which columns"),
        ("a.xyz", lines("{x} {y} {z:.3f}\n")[:-3], "last number"),
        ("a.xyz", lines("{x} {y} {z:.3f}\r")[:-3], "last number"),
        ("a.fbx", "x", "known kinds"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_refusal_names_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(PFNetError, match=f"{name}: .*{cause}"):
        read(name, content)


@pytest.mark.parametrize(
    "text", ["a,b,c,d\n" + lines("{n},{x},{y},{z}\n"), lines("7 {x} {y} {z}\n")]
)
def test_ambiguous_columns_are_asked_for(read, text):
    with pytest.raises(AmbiguousColumnsError, match="which columns"):
        read("a.csv", text)
    assert_array_equal(read("a.csv", text, columns=(2, "3", 4)).points, POINTS)


def test_points_that_are_not_finite_are_dropped_and_counted(read):
    cloud = read(
        "a.csv", lines("{x},{y},{z},9,8,7\n") + "nan,1,2,9,8,7\n1,,2,9,8,7\n1,inf,2,9,8,7\n"
    )
    assert (len(cloud), cloud.dropped, set(cloud.fields["green"])) == (12, 3, {8})


def test_the_limit_is_checked_before_the_points_are_read(read, monkeypatch):
    monkeypatch.setattr(common, "MAX_POINTS", 11)
    with pytest.raises(PFNetError, match="limit is 11"):
        read("a.ply", PLY.format("ascii 1.0", 12) + "end_header\nnever read")


MESHES = {
    "a.obj": "".join(f"v {line}\n" for line in CORNER_LINES.splitlines()) + "f 1 2 3 4\nf 2 5 3\n",
    "a.off": f"OFF5 2 0\n{CORNER_LINES}4 0 1 2 3\n3 1 4 2\n",
    "a.ply": PLY.format("ascii 1.0", 5) + FACES + CORNER_LINES + "4 0 1 2 3\n3 1 4 2\n",
    "b.ply": (PLY.format("binary_big_endian 1.0", 5) + FACES).encode()
    + CORNERS.astype(">f4").tobytes()
    + struct.pack(">B4iB3i", 4, 0, 1, 2, 3, 3, 1, 4, 2),
    "a.stl": b"solid".ljust(80)
    + struct.pack("<I", 3)
    + b"".join(
        struct.pack("<12x9f2x", *CORNERS[[a, b, c]].flat)
        for a, b, c in ((0, 1, 2), (0, 2, 3), (1, 4, 2))
    ),
}


@pytest.mark.parametrize("name", MESHES)
def test_meshes_are_sampled_by_area(read, name):
    cloud = read(name, MESHES[name])
    assert cloud.from_mesh
    assert (cloud.points[:, 0] > 2).mean() == pytest.approx(1 / 3, abs=0.01)


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", POINTS.T)
    np.savez(tmp_path / "a.npz", cloud=POINTS, normals=-POINTS, label=np.arange(12))
    np.savez(tmp_path / "two.npz", partial=POINTS, whole=POINTS)
    np.save(tmp_path / "pickle.npy", np.array([{}]), allow_pickle=True)
    assert_array_equal(read_cloud(tmp_path / "a.npy").points, POINTS)
    assert list(read_cloud(tmp_path / "a.npz").fields) == ["nx", "ny", "nz", "label"]
    for name, cause in (("two.npz", "partial, whole"), ("pickle.npy", "objects")):
        with pytest.raises(PFNetError, match=cause):
            read_cloud(tmp_path / name)


@pytest.mark.parametrize("suffix", sorted(set(WRITABLE) - {".obj", ".stl", ".glb"}))
@given(seed=st.integers(0, 999), unit=st.sampled_from([1e-3, 1, 1e3]))
def test_what_is_written_is_read_back_and_any_cut_is_refused(tmp_path_factory, suffix, seed, unit):
    rng, file = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / f"round{suffix}"
    fields = {name: rng.integers(2, 256, 20, np.uint8) for name in ("red", "green", "blue")}
    fields |= {"nx": rng.random(20, np.float32), "intensity": rng.normal(size=20)}
    cloud, las = Cloud(rng.normal(size=(20, 3)) * unit + SURVEY, fields), suffix.startswith(".la")
    write_cloud(file, cloud, overwrite=True)
    back = read_cloud(file)
    assert_allclose(back.points, cloud.points, rtol=0, atol=1e-5 * las)
    assert_allclose(back.colours, cloud.colours)
    assert_array_equal(back.fields["nx"], fields["nx"])
    assert_array_equal(back.fields["source_" * las + "intensity"], fields["intensity"])
    if suffix not in (".xyz", ".csv", ".txt"):  # text has no count to go by
        file.write_bytes(file.read_bytes()[: rng.integers(1, file.stat().st_size - 30)])
        with pytest.raises(PFNetError):
            read_cloud(file)


def test_a_las_file_keeps_its_scale_offset_and_coordinate_system(tmp_path):
    header = laspy.LasHeader(version="1.2", point_format=3)
    header.scales, header.offsets = np.full(3, 0.001), SURVEY.astype(float)
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr('PROJCS["UTM 33N"]'))
    before = laspy.LasData(header)
    before.x, before.y, before.z = POINTS.T
    before.classification, before.red = np.arange(12), np.arange(12) * 999
    before.return_number, before.number_of_returns = np.arange(12) % 2 + 1, np.full(12, 2)
    before.write(tmp_path / "a.las")
    write_cloud(tmp_path / "b.laz", read_cloud(tmp_path / "a.las"))
    after = laspy.read(tmp_path / "b.laz")
    assert_array_equal(after.points.array, before.points.array)
    assert_array_equal([after.header.scales, after.header.offsets], [header.scales, header.offsets])
    assert after.header.vlrs[0].string == 'PROJCS["UTM 33N"]'


def test_text_fields_stay_text_or_are_said_to_be_left_behind(read, tmp_path):
    cloud = read("a.csv", "x,y,z,note\n" + lines("{x},{y},{z},=A{n}\n"))
    write_cloud(tmp_path / "a.csv", cloud)
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",'=A1")
    assert write_cloud(tmp_path / "a.ply", cloud) == ["the field note"]


def test_a_file_is_not_overwritten_unasked_nor_harmed_by_a_failure(tmp_path, monkeypatch):
    def fail(file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (file := tmp_path / "a.ply").write_text("mine")
    with pytest.raises(PFNetError, match="already exists"):
        write_cloud(file, Cloud(POINTS))
    monkeypatch.setattr(ply, "write", fail)
    with pytest.raises(PFNetError, match="No space"):
        write_cloud(file, Cloud(POINTS), overwrite=True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
