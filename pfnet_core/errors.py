"""The error that users see."""


class PFNetError(ValueError):
    """Something is wrong with the user's input. The message is one sentence that names it."""


class NotAnObjectError(PFNetError):
    """A scan is a line, a plane, a scene or a room, to which nothing should be added."""


class NotFiniteError(PFNetError):
    """Coordinates hold NaN or infinity."""


def explain(error: Exception) -> str:
    """One sentence about an error, for a terminal or a window."""
    if isinstance(error, PFNetError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return f"{type(error).__name__}: {error}".splitlines()[0]
