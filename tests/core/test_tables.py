import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import PFNetError, read_cloud, with_new_points, write_cloud
from pfnet_core.formats import AmbiguousColumnsError, text

RNG = np.random.default_rng(0)
COUNT = 300
POINTS = RNG.uniform(-2, 2, (COUNT, 3)).round(4)
RGB = (RNG.normal((200, 100, 40), 12, (COUNT, 3))).clip(0, 255).round()
NORMALS = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
IDS, BYTES = RNG.permutation(COUNT) + 7, RNG.integers(0, 256, COUNT)
XYZ = [",".join(map(str, point)) for point in POINTS.tolist()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def table(folder, lines, encoding="utf-8", name="a.csv"):
    (folder / name).write_text("\n".join(lines) + "\n", encoding)
    return read_cloud(folder / name)


def columns(folder, *parts, name="a.xyz"):
    np.savetxt(folder / name, np.column_stack(parts), "%.10g")
    return read_cloud(folder / name)


def completed(folder, cloud):
    """The rows of a CSV file with one new point."""
    write_cloud(folder / "out.csv", with_new_points(cloud, np.ones((1, 3))), overwrite=True)
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


NOTES = {
    "dittos": {100: '"', 200: '"'},
    "inches": {5: '5" pipe', 6: '"big" one', 250: '"open'},
    "zeros": {n: f"{n:05}" for n in range(COUNT)},
    "decimals": dict.fromkeys(range(COUNT), "1.10"),
    "nanoseconds": {n: str(1700000000123456789 + n) for n in range(COUNT)},
    "late words": {n: str(n) for n in range(290)} | {290: "-left", 299: "N/A"},
    "some numbers": {7: "1e3", 280: "NA"},
}


@pytest.mark.parametrize("kind", NOTES)
def test_other_columns_come_back_as_typed(folder, monkeypatch, kind):
    monkeypatch.setattr(text, "_ROWS_AT_ONCE", 128)
    notes = [NOTES[kind].get(n, "") for n in range(COUNT)]
    cloud = table(folder, ["x,y,z,note", *map(",".join, zip(XYZ, notes, strict=True))])
    assert_array_equal(cloud.points, POINTS)
    assert [row["note"] for row in completed(folder, cloud)][:-1] == notes


@given(
    st.lists(st.text(' ,;"#\nab1é', max_size=6).map("n{}.".format), min_size=4, max_size=4),
    st.booleans(),
)
def test_any_quoted_note_comes_back(folder, notes, first):
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [
            ["x", "y", "z", "note"],
            *([*p, n] for p, n in zip(POINTS.tolist(), notes * 3, strict=False)),
        ]
        csv.writer(file).writerows(row[::-1] if first else row for row in rows)
    cloud = read_cloud(folder / "a.csv")
    assert_array_equal(cloud.points, POINTS[:12])
    assert [row["note"] for row in completed(folder, cloud)][:-1] == notes * 3


@pytest.mark.parametrize(
    ("note", "encoding"),
    [("Tür café", "cp1252"), ("señal à 45°", "cp1252"), ("Tür 測点", "utf-8"), ("Tür", "utf-16")],
)
def test_a_late_accent_is_read_right(folder, note, encoding):
    lines = ["x,y,z,note", *(f"{each},ok" for each in XYZ * 12), f"1,2,3,{note}"]
    assert table(folder, lines, encoding).fields["note"][-1] == note


@pytest.mark.parametrize("every", [1, 4])
def test_a_name_may_start_as_a_comment_does(folder, every):
    names = [f"{'P' if n % every else '#'}{n}" for n in range(COUNT)]
    lines = ["name,x,y,z", *map(",".join, zip(names, XYZ, strict=True)), "# checked, 1, 2"]
    assert table(folder, lines).fields["name"].tolist() == names


def test_a_point_that_is_commented_out_is_none(folder):
    assert (
        len(table(folder, [f"{'#' * (n == 9)}{each},1,2,3" for n, each in enumerate(XYZ)])) == 299
    )


@pytest.mark.parametrize(
    "last", [["Total,9,9,9"], ["", "Sum:,9,9,9", "Mean,0,0,0"], ["TOTAL,,,300"]]
)
def test_a_total_is_no_point(folder, last):
    names = ["Max" if n == 9 else f"P{n}" for n in range(COUNT)]
    cloud = table(folder, ["name,x,y,z", *map(",".join, zip(names, XYZ, strict=True)), *last])
    assert_array_equal(cloud.points, POINTS)
    assert write_cloud(folder / "out.csv", cloud, overwrite=True)[0].startswith("the row")


def test_a_total_is_known_without_its_label(folder):
    summaries = [POINTS.sum(axis=0).round(2), POINTS.mean(axis=0).round(3)]
    for count in (1, 2):
        assert_array_equal(columns(folder, np.vstack([POINTS, *summaries[:count]])).points, POINTS)


def test_heights_over_a_grid_need_no_question(folder):
    grid = np.column_stack([*np.divmod(np.arange(COUNT), 20), POINTS[:, 2]]) / 2
    assert_array_equal(columns(folder, grid, BYTES).points, grid)


def test_rows_that_are_not_finite_go_back_in_their_places(folder):
    lines = [f"{'1,,2' if n % 100 == 0 else each},{n:03},{n}" for n, each in enumerate(XYZ)]
    cloud = table(folder, ["x,y,z,label,part", *lines])
    rows = completed(folder, cloud)
    assert [(row["label"], row["source_part"]) for row in rows[:-1]] == [
        (f"{n:03}", str(n)) for n in range(COUNT)
    ]
    assert (rows[100]["y"], rows[-1]["generated"]) == ("", "1")
    assert write_cloud(folder / "out.las", cloud) == ["3 rows that are not finite"]


def test_a_field_that_was_changed_is_not_written_as_it_was_typed(folder):
    cloud = table(folder, ["x,y,z,tag", *(f"{each},1.10" for each in XYZ)])
    cloud.fields["tag"][1] = 2
    assert [row["tag"] for row in completed(folder, cloud)[:2]] == ["1.10", "2.0"]


def test_notes_of_several_words_between_spaces(folder):
    notes = ["", "iron pin", "old oak tree"] * 100
    lines = [f"{each.replace(',', ' ')} {note}" for each, note in zip(XYZ, notes, strict=True)]
    write_cloud(folder / "out.txt", table(folder, ["x y z note", *lines], name="a.txt"))
    assert read_cloud(folder / "out.txt").fields["note"].tolist() == notes


@pytest.mark.parametrize("before", [IDS, np.arange(COUNT), np.arange(COUNT) * 3])
def test_an_id_before_the_coordinates_is_passed_over(folder, before):
    assert_array_equal(columns(folder, before, POINTS, RGB).points, POINTS)
    np.save(folder / "a.npy", np.column_stack([before, POINTS]))
    assert_array_equal(read_cloud(folder / "a.npy").points, POINTS)


@pytest.mark.parametrize(
    ("before", "unit"),
    [
        (np.column_stack(np.divmod(np.arange(COUNT), 20)), 1),
        (np.column_stack(np.divmod(np.arange(COUNT), 20))[:, ::-1], 10_000),
        (IDS, 10_000),
        (IDS % 3, 10_000),
        (np.arange(COUNT) // 4 / 8, 1),
    ],
    ids=["row and column", "column and row", "id", "label", "time"],
)
def test_what_could_be_x_is_asked_about(folder, before, unit):
    with pytest.raises(AmbiguousColumnsError):
        columns(folder, before, POINTS * unit)


def test_whole_millimetres_with_colours_or_normals_need_no_question(folder):
    for after in (RGB, NORMALS, BYTES):
        assert_allclose(columns(folder, POINTS * 10_000, after).points, POINTS * 10_000)


@pytest.mark.parametrize(
    "parts",
    [
        (RGB, np.full(COUNT, 255)),
        (RGB, BYTES),
        (BYTES, RGB),
        (RGB, IDS % 5),
        (RGB / 255,),
        (RGB * 257,),
        (NORMALS, RGB, IDS / 7),
    ],
    ids=[
        "alpha",
        "intensity after",
        "intensity before",
        "label",
        "fractions",
        "16 bits",
        "normals",
    ],
)
def test_colours_are_found_among_unnamed_columns(folder, parts):
    assert_allclose(255 * columns(folder, POINTS, *parts).colours, RGB, atol=1e-6)


def test_colours_that_could_be_either_three_columns_are_not_guessed(folder):
    cloud = columns(folder, POINTS, RNG.integers(0, 256, (COUNT, 4)))
    assert cloud.colours is None
    assert "columns 4 to 7" in cloud.notes[0]


def test_open3ds_text_files_are_known_by_their_names(folder):
    assert "red" in columns(folder, POINTS, np.abs(NORMALS), name="a.xyzrgb").fields
    assert "nx" in columns(folder, POINTS, RGB / 255, name="a.xyzn").fields


def test_colmaps_points(folder):
    lines = [
        f"{3 * n} {each.replace(',', ' ')} 9 8 7 0.5" + " 1 2" * (n % 5)
        for n, each in enumerate(XYZ)
    ]
    cloud = table(folder, ["# Number of points: 300", *lines], name="points3D.txt")
    assert_array_equal(cloud.points, POINTS)
    assert (cloud.fields["blue"][0], cloud.fields["track"][2]) == (7, "1 2 1 2")


def test_a_number_with_thousands_is_not_passed_over_as_a_name(folder):
    with pytest.raises(PFNetError, match=r"column 1 holds '1,200\.5'"):
        table(folder, [f"1,200.5;{each.replace(',', ';')}" for each in XYZ])


def test_degrees_without_a_header_are_refused(folder):
    with pytest.raises(PFNetError, match="project it"):
        columns(folder, POINTS * (1e-5, 1e-5, 1) + (13.4, 52.5, 30))


@pytest.mark.parametrize(
    ("note", "encoding"),
    [("5 € “é”", "cp1252"), ("точка", "cp1251"), ("測点、基準", "cp932"), ("słup", "cp1250")],
)
def test_text_in_any_code_page_goes_back_byte_for_byte(folder, note, encoding):
    cloud = table(folder, ["x,y,z,note", *(f"{each},{note}" for each in XYZ)], encoding)
    assert "Western European" in cloud.notes[0]
    write_cloud(folder / "out.csv", with_new_points(cloud, np.ones((1, 3))), overwrite=True)
    assert (folder / "out.csv").read_text(encoding).count(f",{note},") == COUNT


@pytest.mark.parametrize(
    ("above", "left"),
    [
        (["x,y,z"], []),
        (["//X,Y,Z", "300"], []),
        (["EPSG 25832", "x,y,z"], ["the titles and comments"]),
        (["x,y,z", "m,m,m"], ["the titles and comments"]),
        (["# levelled"], ["the titles and comments"]),
    ],
)
def test_titles_and_comments_are_said_to_be_left_behind(folder, above, left):
    assert write_cloud(folder / "out.csv", table(folder, above + XYZ), overwrite=True) == left


def test_the_header_that_pandas_gives_an_array_is_no_point(folder):
    assert_array_equal(table(folder, ["0,1,2", *XYZ]).points, POINTS)
    indexed = [f"{n},{each}" for n, each in enumerate(XYZ)]
    assert_array_equal(table(folder, [",0,1,2", *indexed]).points, POINTS)
    assert len(table(folder, ["0,1,2", "3,-4,5", "6,7,8.5"])) == 3


def test_a_name_that_a_format_cannot_spell_is_named(folder):
    cloud = table(folder, ["x,y,z,Höhe,scan angle", *(f"{each},1,2" for each in XYZ)])
    assert write_cloud(folder / "named.ply", cloud) == ["the name Höhe (now H_he)"]


@pytest.mark.parametrize("suffix", [".csv", ".xyz"])
@pytest.mark.parametrize("name", ["", "P,"])
def test_a_line_break_may_come_before_more_numbers(folder, name, suffix):
    notes = ['"a\nb"' if n == 3 else "ok" for n in range(COUNT)]
    rows = [f"{name}{each},{note},1,2,3" for each, note in zip(XYZ, notes, strict=True)]
    cloud = table(folder, [f"{name}x,y,z,note,i,j,k", *rows])
    write_cloud(folder / f"out{suffix}", cloud, overwrite=True)
    back = read_cloud(folder / f"out{suffix}")
    assert_array_equal(back.points, POINTS)
    assert back.fields["note"][3] == "a\nb"


def test_rows_that_could_be_read_either_way_get_a_note(folder):
    rows = [f"{'#' * (n % 100 == 5)}{n},{each}" for n, each in enumerate(XYZ)]
    assert table(folder, rows).notes[0].startswith("3 of its comments look like points")
    assert len(table(folder, ["id,x,y,z", *rows])) == COUNT
    cloud = table(folder, ["n,x,y,z", "Average,0,0,0", *(f"P,{each}" for each in XYZ)])
    assert cloud.notes == ("The row 'Average' was taken as a point.",)


def test_a_title_may_hold_three_numbers(folder):
    cloud = table(folder, ["Job,12,2024,5", "x,y,z,q", *(f"{each},1" for each in XYZ)])
    assert_array_equal(cloud.points, POINTS)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["range,azimuth,elevation", *XYZ], "angles"),
        (['"512,344.92","5,412,345.1",3'], "thousands"),
    ],
)
def test_what_are_no_plain_coordinates_is_named(folder, lines, cause):
    with pytest.raises(PFNetError, match=cause):
        table(folder, lines)


def test_returns_are_no_colour(folder):
    assert columns(folder, POINTS, BYTES, IDS % 2 + 1, np.full(COUNT, 2)).colours is None


def test_nanoseconds_with_a_gap_are_not_rounded(folder):
    times = ["" if n == 3 else str(1700000000123456789 + n) for n in range(COUNT)]
    cloud = table(folder, ["x,y,z,t", *map(",".join, zip(XYZ, times, strict=True))])
    assert cloud.fields["t"].tolist() == times


def test_a_result_under_colmaps_name_is_a_table_with_names_that_pdal_takes(folder):
    cloud = table(folder, ["x,y,z,Time [s]", *(f"{each},1" for each in XYZ)])
    whole = with_new_points(cloud, np.ones((1, 3)))
    left = write_cloud(folder / "points3D.txt", whole, overwrite=True)
    assert left == ["the name Time [s] (now Time_s_)"]
    assert read_cloud(folder / "points3D.txt").generated.sum() == 1
