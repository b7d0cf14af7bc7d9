"""The folder that a training run writes."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from pfnet_core.errors import PFNetError
from pfnet_core.storage.atomic import replacing

FORMAT_VERSION = 2
_LOCK = ".lock"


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

    @property
    def messages_file(self) -> Path:
        return self.path / "log.txt"

    @property
    def stop_file(self) -> Path:
        """Making this file asks the trainer to save and stop."""
        return self.path / "stop"

    def preview_file(self, step: int) -> Path:
        return self.path / "previews" / f"{step}.npz"

    def preview_steps(self) -> list[int]:
        names = (file.stem for file in self.path.glob("previews/*.npz"))
        return sorted(int(name) for name in names if name.isdecimal())

    def is_among(self, names: Collection[str]) -> bool:
        """Whether a folder's files are a run's. Other programs write a run.json too."""
        if self.plan_file.name not in names:
            return False
        others = (self.checkpoint_file, self.log_file, self.best_weights, self.latest_weights)
        return any(file.name in names for file in others)

    def check_unused(self) -> None:
        if self.path.is_file() or not self._has_not_begun():
            raise PFNetError(
                f"{self.path} is already in use: choose a new folder, or resume the run there."
            )

    def check_is_run(self) -> None:
        if self.plan_file.is_file():
            return
        if (self.path / _LOCK).exists() and self._has_not_begun():
            raise PFNetError(f"{self.path} was stopped before its first step: start it again.")
        raise PFNetError(f"{self.path} is not a run folder: it has no {self.plan_file.name}.")

    def _has_not_begun(self) -> bool:
        """Whether it holds only what a start leaves that failed, was killed or is still going on.

        The log is written before the first step, so a checkpoint without one has learnt nothing.
        The lock's file shows that the checkpoint is a trainer's.
        """
        leftovers = [self.messages_file.name, _LOCK]
        if (self.path / _LOCK).exists():
            leftovers += [self.checkpoint_file.name, ".*.tmp"]
        return all(any(map(each.match, leftovers)) for each in self.path.glob("*"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The system drops the lock if this process dies."""
        try:
            # Not at once, as a window that asks `is_training` holds it for a moment.
            lock = FileLock(self.path / _LOCK).acquire(timeout=1)
        except Timeout as error:
            raise PFNetError(f"Another process is already training {self.path}.") from error
        with lock:
            yield

    def is_training(self) -> bool:
        try:
            with FileLock(self.path / _LOCK).acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # a folder that cannot be written, as another user's
            return False

    def clear_after(self, step: int) -> None:
        """Remove what an earlier trainer left that no longer holds. Only with the lock."""
        later = (self.preview_file(each) for each in self.preview_steps() if each > step)
        for file in (self.stop_file, *later, *self.path.rglob(".*.tmp")):
            file.unlink(missing_ok=True)

    def read_log(self) -> list[dict[str, float]]:
        """Its whole lines: a trainer may be writing the last."""
        text = self.log_file.read_text(encoding="utf-8") if self.log_file.exists() else ""
        try:
            return list(map(json.loads, text.split("\n")[:-1]))
        except ValueError as error:
            raise PFNetError(f"{self.log_file} is damaged: resume the run to mend it.") from error

    def append_message(self, message: str) -> None:
        with self.messages_file.open("a", encoding="utf-8", errors="replace") as file:
            file.write(message + "\n")

    def write_log(self, rows: list[dict[str, float]]) -> None:
        with replacing(self.log_file) as temporary:
            temporary.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    def append_log(self, row: dict[str, float]) -> None:
        with self.log_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
