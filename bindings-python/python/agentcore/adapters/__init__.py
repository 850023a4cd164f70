"""Plugs a session into an agent framework. Each module needs its own extra; `docs/adapters.md` describes them."""

from ._user import Show, Stopped

__all__ = ["Show", "Stopped"]
