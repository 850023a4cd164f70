from . import _native
from ._asyncio import drive


class Transport:
    """The server's end of an MCP connection whose messages you carry. Get one from `Workspace.attach()`."""

    def __init__(self, native: _native.Transport) -> None:
        self._native = native

    def send(self, message: str) -> None:
        """Hands over a message from the server, as JSON-RPC text."""
        self._native.send(message)

    def receive(self) -> str | None:
        """The next message for the server, or `None` once the connection has ended."""
        return self._native.receive().wait()

    async def areceive(self) -> str | None:
        return await drive(self._native.receive())

    def close(self) -> None:
        """Ends the connection, and fails the calls that are in flight."""
        self._native.close()
