"""Plugs a session into an agent framework. Each module needs its own extra; `docs/adapters.md` describes them."""

from ._bridge import Show, Stopped

__all__ = ["Show", "Stopped"]
