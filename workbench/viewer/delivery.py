"""Where the workers' replies, which know no Qt, enter Qt's loop."""

from functools import cache

from PySide6.QtCore import QObject, Qt, Signal

from workbench.processes.worker import mailbox


class _Bell(QObject):
    rung = Signal()

    def answer(self) -> None:
        mailbox.deliver()


@cache
def deliver_replies_in_qt() -> QObject:
    bell = _Bell()
    bell.rung.connect(bell.answer, Qt.ConnectionType.QueuedConnection)
    mailbox.wake = bell.rung.emit
    return bell
