import numpy as np
from PySide6.QtCore import QPoint

from pfnet_core.datasets import Dataset
from pfnet_core.evaluation.scans import chamfer_l1
from pfnet_core.evaluation.views import make_view


def test_the_worst_view_opens_as_it_was_scored(launch, samples, tmp_path):
    for name in ("desk", "guitar", "dining-chair"):
        (folder := tmp_path / "own" / "test" / "things").mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / f"{name}.xyz", samples[f"sample-{name}"].points)
    user = launch()
    library, evaluator = user.workspace.library, user.workspace.evaluator
    library.open(str(tmp_path / "own"))
    user.wait_until(lambda: not library.shows_samples)
    user.press("F8")
    user.tab.protocols.setCurrentText("view-any-pose protocol")
    user.tab.per_category.setValue(2)
    user.press("ctrl+Return")
    user.wait_until(lambda: evaluator.evaluation)
    assert len(evaluator.shapes) == 2
    assert "% up" in user.tab.categories.rows.headings

    user.click(user.tab.tables.tabBar(), user.tab.tables.tabBar().tabRect(1).center())
    user.click(user.tab.shapes.viewport(), QPoint(30, 8))
    user.wait_until(lambda: evaluator.replay)
    worst = max(evaluator.shapes, key=lambda shape: shape.score.chamfer)
    truth = make_view(Dataset(library.dataset.file)[worst.index], "view").complete
    (partial,), _, (new,) = evaluator.replay
    assert abs(chamfer_l1(np.concatenate([partial, new]), truth) - worst.score.chamfer) < 0.02
    assert user.tab.replay.isVisible()
    assert "partial" in user.tab.replay.view.scenes[0]
