"""Who gets the cores first when there are too few."""

import os
import sys
from enum import IntEnum


class Priority(IntEnum):
    """Each as its niceness beside the window's."""

    WINDOW = 0
    ANSWERING = 5
    """The user waits for it, but the window comes first."""
    SMOOTHING = 8
    """The view has a draft to show meanwhile."""
    BACKGROUND = 12

    def give_to(self, pid: int | None) -> None:
        """Of a process that has just started, whose threads will inherit it."""
        if sys.platform != "win32" and pid:
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + self)
