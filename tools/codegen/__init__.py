"""Generates each language's types and methods from the JSON Schema. `tools/generate` runs it."""
