"""The window's side of a worker process."""

import multiprocessing
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from workbench.processes.child import Kind, serve
from workbench.processes.priority import Priority

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """`work` is pickled and runs in the process. The callbacks run where the mailbox delivers."""

    work: Callable[[], Result]
    on_done: Callable[[Result], None] = lambda _: None
    on_failed: Callable[[str], None] = lambda _: None
    on_progress: Callable[[Any], None] = lambda _: None


class Mailbox:
    """Carries replies to the thread that owns the state, which `wake` should make `deliver`."""

    def __init__(self) -> None:
        self.wake: Callable[[], None] = lambda: None
        self._replies: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def post(self, reply: Callable[..., None], *values: Any) -> None:
        self._replies.put(partial(reply, *values))
        self.wake()

    def deliver(self) -> None:
        while not self._replies.empty():
            self._replies.get()()


mailbox = Mailbox()


class Worker:
    """Runs one job at a time, the newest first. Its process starts, and restarts, on demand."""

    def __init__(self, name: str, priority: Priority = Priority.ANSWERING) -> None:
        self._new_child = partial(_Child, name, priority)
        self._waiting: dict[Hashable, Job[Any]] = {}
        self._running: Job[Any] | None = None
        self._child: _Child | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def start(self) -> None:
        """Ahead of the first job."""
        self._living_child()

    def submit(self, job: Job[Any], key: Hashable = None) -> None:
        """Queue `job` in place of any that waits under `key`, so a drag builds no backlog."""
        self._waiting.pop(key, None)
        self._waiting[key] = job
        self._start_next()

    def stop(self) -> None:
        """End the process, and drop every job without an answer."""
        self._waiting.clear()
        if self._child:
            self._child.kill()
        self._running = self._child = None

    def _living_child(self) -> "_Child":
        if not self._child or not self._child.is_alive():
            self._child = self._new_child()
        return self._child

    def _start_next(self) -> None:
        if self._running or not self._waiting:
            return
        _, job = self._waiting.popitem()
        self._running = job
        self._living_child().run(job.work, partial(mailbox.post, self._deliver, job))

    def _deliver(self, job: Job[Any], kind: Kind, value: Any) -> None:
        if job is not self._running:
            return
        if kind == "progress":
            job.on_progress(value)
            return
        self._running = None
        self._start_next()
        (job.on_done if kind == "done" else job.on_failed)(value)


class _Child:
    """A process, and the thread that waits on its pipe in the UI thread's place."""

    def __init__(self, name: str, priority: Priority) -> None:
        # Spawned, since a forked copy of a Qt process is not safe.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,), name=name, daemon=True)
        self.process.start()
        priority.give_to(self.process.pid)
        theirs.close()
        self._thread: threading.Thread | None = None

    def run(self, work: Callable[[], Any], reply: Callable[[Kind, Any], None]) -> None:
        self._thread = threading.Thread(target=self._converse, args=(work, reply), daemon=True)
        self._thread.start()

    def is_alive(self) -> bool:
        return self.process.is_alive()

    def kill(self) -> None:
        self.process.kill()
        if self._thread:
            self._thread.join()
        self.process.join()
        self._pipe.close()

    def _converse(self, work: Callable[[], Any], reply: Callable[[Kind, Any], None]) -> None:
        try:
            self._pipe.send(work)
            while (message := self._pipe.recv())[0] == "progress":
                reply(*message)
        except (EOFError, OSError):
            self.process.join()
            name, code = self.process.name, self.process.exitcode
            message = ("failed", f"The {name} process stopped unexpectedly (exit code {code}).")
        reply(*message)
