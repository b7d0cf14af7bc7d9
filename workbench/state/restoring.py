"""Between the workspace and a saved scene."""

from workbench.state.saved import Orbit, SavedScan, SavedScene, ShapeName, Showing
from workbench.state.workspace import Workspace


def capture(workspace: Workspace, showing: Showing, camera: Orbit) -> SavedScene:
    explorer, dataset, session = workspace.explorer, workspace.library.dataset, workspace.scan
    shape = scan = None
    if dataset and explorer.shape:
        shape = ShapeName(dataset.source, explorer.shape.entry.category, explorer.shape.entry.id)
    if session.digest:
        scan = SavedScan(session.digest.file, session.setup, session.choices, session.frame)
    return SavedScene(
        showing=showing,
        camera=camera,
        shape=shape,
        cut=explorer.cut,
        count=explorer.count,
        seed=explorer.seed,
        model=(explorer.model.source if explorer.model else explorer.known_models[0]),
        panes=tuple(workspace.comparison.panes),
        look=workspace.look.snapshot(),
        scan=scan,
    )


def restore(workspace: Workspace, scene: SavedScene) -> None:
    """The camera is the view's to restore."""
    explorer = workspace.explorer
    explorer.seed = scene.seed
    explorer.set_count(scene.count)
    explorer.choose_model(scene.model)
    workspace.comparison.set_panes(list(scene.panes))
    workspace.look.set_colouring(scene.look.colouring)
    if name := scene.shape:
        explorer.expect(name, scene.cut, keeps_view=True)
        workspace.awaited_look = (name, scene.look)
        workspace.library.open(name.data, name.index_in)
    if scan := scene.scan:
        workspace.scan.open(scan.file, scan.setup, scan.frame, scan.choices)
