from ._types import ErrorKind


class Error(Exception):
    """A request that could not be served. Bad files are diagnostics, and failed hooks are part of a result."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message
