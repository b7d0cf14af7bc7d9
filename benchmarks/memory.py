"""What the application's processes hold together, over many crops."""

from collections.abc import Iterator

import numpy as np
import psutil

from benchmarks.driving import open_window, wait_until
from benchmarks.measuring import Result
from pfnet_core.models.loading import ready_models

_ROUNDS, _CROPS_A_SHAPE = 4, 25
_SHAPES_A_ROUND = 20
_LIMIT_MB = 1200


def measure(data: str) -> Iterator[Result]:
    rng, rounds = np.random.default_rng(0), []
    with open_window(data) as window:
        library, session = window.workspace.library, window.workspace.session

        def is_answered() -> object:
            return session.result and not (session.working or session.doing)

        wait_until(is_answered)
        for _ in range(_ROUNDS):
            readings = []
            for model in np.resize(ready_models(), _SHAPES_A_ROUND):
                session.choose_model(str(model))
                library.step(1)
                for _ in range(_CROPS_A_SHAPE):
                    wait_until(is_answered)
                    session.cut_at(session.viewpoint(rng.normal(size=3)), on_surface=False)
                wait_until(lambda: is_answered() and window.explore.view.at_rest)
                readings.append(_resident_mb())
            rounds.append(max(readings))
    crops = _SHAPES_A_ROUND * _CROPS_A_SHAPE
    work = f"memory over {_ROUNDS * crops:,} crops"
    yield Result(work, "the limit", max(rounds), _LIMIT_MB, at_most=1, unit="MB")
    yield Result(
        f"memory in the last {crops}", f"the first {crops}", rounds[-1], rounds[0], unit="MB"
    )


def _resident_mb() -> float:
    """A library that several processes share counts once for each."""
    window = psutil.Process()
    return sum(each.memory_info().rss for each in (window, *window.children(recursive=True))) / 1e6
