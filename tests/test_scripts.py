from zipfile import ZipFile

from scripts import household

CATALOGUE = """
name#1=Watering can
model#1=/models/can.obj
name#2=Office Chair
model#2=/models/chair.obj
name#3=Porthole
doorOrWindow#3=true
model#3=/models/porthole.obj
name#4=Kettle
modelRotation#4=1 0 0 0 0 1 0 -1 0
model#4=/models/kettle.obj
name#5=Round rug
model#5=/models/rug.obj
name#6=Cafetière
model#6=/models/press.obj
"""


def test_household_models_are_upright_solid_and_of_other_kinds_than_shapenets(tmp_path):
    with ZipFile(library := tmp_path / "Kitchen.sh3f", "w") as archive:
        text = CATALOGUE.replace("\n", "\r\n").encode("latin1")
        archive.writestr("PluginFurnitureCatalog.properties", text)
        for name in ("can", "chair", "porthole", "kettle", "rug", "press"):
            archive.writestr(f"models/{name}.obj", f"o {name}")
    household.main(tmp_path / "out", [library])
    written = {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert written == {"Kitchen-can.obj": "o can", "Kitchen-press.obj": "o press"}
