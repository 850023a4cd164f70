from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any


class Record(SimpleNamespace):
    """A result. Its fields are attributes, and `dict(record)` gives them by name."""

    def keys(self) -> Iterable[str]:
        return vars(self).keys()

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


# The converter in the native module builds mappings.
Mapping.register(Record)
