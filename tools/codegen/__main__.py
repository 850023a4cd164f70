"""Prints one generated file. The argument is its generator's name, such as `node_methods.methods`."""

import sys
from importlib import import_module

module, name = sys.argv[1].split(".")
print("\n".join(getattr(import_module(f".{module}", __package__), name)()))
