"""Folders that 0.1.0 read otherwise than today's rules do. Their fingerprints are from 0.1.0."""

import numpy as np

CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 2) for z in (0, 3)])
QUADS = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4]])


def blob(seed):
    return np.random.RandomState(seed).randint(1000, size=(300, 3))


def save(file, points, **fields):
    file.parent.mkdir(parents=True, exist_ok=True)
    table, header = np.column_stack([points, *fields.values()]), ",".join(["x,y,z", *fields])
    np.savetxt(file, table, "%d", ",", header=header, comments="")


def mixed(folder):
    """Train beside val, copies, a foreign run.json, a model's labels, quads and a new format."""
    for number in range(12):
        save(folder / "train" / "valves" / f"{number}.csv", blob(number))
    save(folder / "val" / "valves" / "copy.csv", blob(0)[::-1])
    save(folder / "val" / "valves" / "same.csv", blob(1))
    save(folder / "pumps" / "hidden.csv", blob(20))
    (folder / "pumps" / "run.json").write_text("{}")
    rows = np.arange(300)
    save(folder / "train" / "chairs" / "made.csv", blob(21), part=12 + rows % 4, generated=rows % 2)
    np.savetxt(folder / "train" / "valves" / "new.xyzn", np.tile(blob(22), 2), "%d")
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS] + [
        f"f {a} {b} {c} {d}" for a, b, c, d in QUADS + 1
    ]
    (folder / "train" / "valves" / "box.obj").write_text("\n".join(lines) + "\n")
    return folder


def pairs(folder):
    """Was a folder of shapes in two categories."""
    for number in range(3):
        save(folder / "complete" / f"{number}.csv", blob(number))
        save(folder / "partial" / f"{number}.csv", blob(number)[:280])
    return folder
