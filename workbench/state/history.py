"""Undo and redo, where a whole drag is one step."""

from typing import Generic, TypeVar

Value = TypeVar("Value")


class History(Generic[Value]):
    def __init__(self, *steps: Value) -> None:
        self.current = steps[-1]
        """Set it as often as a gesture likes; `commit` then makes it a step."""
        self._done = list(steps)
        self._undone: list[Value] = []

    @property
    def can_undo(self) -> bool:
        return len(self._done) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def before(self) -> Value:
        """What `undo` would go to."""
        return self._done[-1] if self.current != self._done[-1] else self._done[-2:][0]

    @property
    def after(self) -> Value:
        return self._undone[-1] if self._undone and self.current == self._done[-1] else self.current

    def commit(self) -> None:
        if self.current != self._done[-1]:
            self._done.append(self.current)
            self._undone.clear()

    def undo(self) -> None:
        self.commit()
        if self.can_undo:
            self._undone.append(self._done.pop())
        self.current = self._done[-1]

    def redo(self) -> None:
        self.commit()
        if self.can_redo:
            self._done.append(self._undone.pop())
        self.current = self._done[-1]
