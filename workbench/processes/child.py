"""The loop inside a worker process. Imports no Qt."""

import gc
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import Any, Literal

from pfnet_core.errors import PFNetError, explain

Kind = Literal["progress", "done", "failed"]

_parent: ContextVar[Connection] = ContextVar("parent")


def collect_garbage_seldom() -> None:
    """At Python's usual rate, a fifth of the time to import torch or Qt goes on finding none."""
    gc.set_threshold(50_000)


def serve(parent: Connection) -> None:
    """Run jobs until the window's end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the window's to handle
    _parent.set(parent)
    collect_garbage_seldom()
    with suppress(EOFError, ConnectionError):
        while True:
            parent.send(_run(parent.recv()))
    os._exit(0)  # an ordinary exit can hang in Open3D's destructors


def report_progress(value: Any) -> None:
    """From inside a job, pass `value` to its `on_progress`."""
    _parent.get().send(("progress", value))


def _run(job: Callable[[], Any]) -> tuple[Kind, Any]:
    try:
        return "done", job()
    except (PFNetError, OSError) as error:
        return "failed", explain(error)
    except Exception as error:
        traceback.print_exc()  # our fault, not the user's: keep it for the bug report
        return "failed", explain(error)
