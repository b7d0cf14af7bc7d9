"""Which samples there are, and how a design becomes a labelled cloud."""

from collections.abc import Callable

import numpy as np

from pfnet_core.datasets.samples import aircraft, chairs, lamps, objects, tables, vehicles
from pfnet_core.datasets.samples.sampling import sample_evenly
from pfnet_core.datasets.samples.solids import Design
from pfnet_core.datasets.shape import Entry, Shape
from pfnet_core.geometry import Frame
from pfnet_core.taxonomy import PART_NAMES, find_category

SAMPLE_SIZE = 4096

# A function's name is its sample's id: dining_chair makes "sample-dining-chair".
_DESIGNS: dict[str, list[Callable[[], Design]]] = {
    "Airplane": [aircraft.airliner, aircraft.business_jet, aircraft.fighter_jet],
    "Cap": [objects.baseball_cap],
    "Car": [vehicles.saloon_car],
    "Chair": [chairs.armchair, chairs.cantilever_chair, chairs.dining_chair, chairs.office_chair],
    "Earphone": [objects.headphones],
    "Guitar": [objects.guitar],
    "Lamp": [lamps.desk_lamp, lamps.pendant_lamp, lamps.table_lamp],
    "Laptop": [objects.laptop],
    "Mug": [objects.coffee_mug, objects.tapered_mug],
    "Rocket": [aircraft.rocket],
    "Skateboard": [vehicles.skateboard],
    "Table": [tables.desk, tables.dining_table, tables.pedestal_table],
}


def build_samples() -> list[Shape]:
    """Every sample, in its unit sphere. Each call gives the same points."""
    return [
        _build(Entry(f"sample-{design.__name__}".replace("_", "-"), category, "test"), design())
        for category, designs in _DESIGNS.items()
        for design in designs
    ]


def _build(entry: Entry, design: Design) -> Shape:
    part_ids = {PART_NAMES[part]: part for part in find_category(entry.category).parts}
    solids = [solid for group in design.values() for solid in group]
    parts = np.array([part_ids[name] for name, group in design.items() for _ in group])
    points, owners = sample_evenly(solids, SAMPLE_SIZE, np.random.default_rng(entry.seed))
    return Shape(entry, Frame.of_complete(points).normalise(points), parts[owners])
