"""The folder that a training run writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from pfnet_core.errors import PFNetError
from pfnet_core.storage.atomic import replacing

FORMAT_VERSION = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def plan_file(self) -> Path:
        return self.path / "run.json"

    @property
    def checkpoint_file(self) -> Path:
        return self.path / "checkpoint.pt"

    @property
    def best_weights(self) -> Path:
        return self.path / "best.safetensors"

    @property
    def latest_weights(self) -> Path:
        return self.path / "latest.safetensors"

    @property
    def log_file(self) -> Path:
        return self.path / "metrics.jsonl"

    def check_unused(self) -> None:
        if self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise PFNetError(
                f"{self.path} is already in use: choose a new folder, or continue a run there "
                "with --resume."
            )

    def check_is_run(self) -> None:
        if not self.plan_file.is_file():
            raise PFNetError(f"{self.path} is not a run folder: it has no {self.plan_file.name}.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The system drops the lock if this process dies."""
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise PFNetError(f"Another process is already training {self.path}.") from error
        with lock:
            yield

    def write_log(self, rows: list[dict[str, float]]) -> None:
        with replacing(self.log_file) as temporary:
            temporary.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    def append_log(self, row: dict[str, float]) -> None:
        with self.log_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
