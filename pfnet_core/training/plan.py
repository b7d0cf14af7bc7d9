"""Everything that decides a run's result, as stored in its folder. Needs no torch."""

from dataclasses import asdict, dataclass
from typing import Any

from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_json, to_json
from pfnet_core.storage.run_folder import FORMAT_VERSION, RunFolder
from pfnet_core.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    model: str
    config: dict[str, Any]
    """The network's own, so that a run outlives changes to the model's preset."""
    data: str
    data_name: str
    data_fingerprint: str
    recipe: Recipe
    steps: int
    started_from: dict[str, Any] | None
    """How the first weights had been trained, if they were not random."""
    threads: int | None = None
    """Resuming is exact only with as many."""

    @classmethod
    def read(cls, folder: RunFolder) -> "Plan":
        folder.check_is_run()
        return from_json(cls, folder.plan_file.read_bytes(), folder.plan_file, FORMAT_VERSION)

    def write(self, folder: RunFolder) -> None:
        with replacing(folder.plan_file) as temporary:
            temporary.write_text(to_json(self, FORMAT_VERSION), encoding="utf-8")

    def provenance(self, step: int, seconds: float) -> dict[str, Any]:
        """What a weights file says of its training. The data's path stays out of it."""
        return {
            "data": self.data_name,
            "data_fingerprint": self.data_fingerprint,
            "recipe": asdict(self.recipe),
            "step": step,
            "steps": self.steps,
            "minutes": round(seconds / 60, 1),
            "started_from": self.started_from,
        }
