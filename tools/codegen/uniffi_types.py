"""Generates the Rust records and enums from which uniffi makes Kotlin's and Swift's."""

import re

from .schema import BANNER, DEFINITIONS, METHODS, RESULTS, Schema, alternatives, description, name_of

SCALARS = {"string": "String", "boolean": "bool", "integer": "i64", "number": "f64"}
# The hand-written methods take these.
ROOTS = {"AgentOptions", "CallbackOptions", "Progress", "ServedTool", "SessionOptions", "WorkspaceOptions"}
PREFACE = f"""//! {BANNER}

use std::collections::HashMap;

use serde::{{Deserialize, Serialize}};

use crate::json::Json;"""
# Filled as types are met, and so walked to its end only once every dependency is in it.
wanted = sorted(ROOTS | RESULTS)


def rust_type(schema: Schema | bool) -> str:
    if isinstance(schema, bool) or alternatives(schema) == [{}]:
        return "Json"
    if "$ref" in schema:
        name = name_of(schema)
        # A union without tags, which neither language has.
        if "anyOf" in DEFINITIONS[name]:
            return "Json"
        wanted.extend({name} - {*wanted})
        return name
    if "allOf" in schema:
        return rust_type(schema["allOf"][0])
    if "anyOf" in schema:
        return f"Option<{rust_type(schema['anyOf'][0])}>"
    if isinstance(schema["type"], list):
        return f"Option<{rust_type({**schema, 'type': schema['type'][0]})}>"
    if schema["type"] == "array":
        return f"Vec<{rust_type(schema['items'])}>"
    if schema["type"] == "object":
        values = schema.get("additionalProperties", True)
        return "Json" if values is True else f"HashMap<String, {rust_type(values)}>"
    return SCALARS[schema["type"]]


def optional(kind: str) -> str:
    return kind if kind.startswith("Option<") else f"Option<{kind}>"


def doc(schema: Schema | bool) -> str:
    text = description(schema)
    # Kotlin's comments nest, so a glob in one would never end.
    return "".join(f"/// {line}\n" for line in text.replace("/*", "/\\*").replace("*/", "*\\/").splitlines())


def field(key: str, schema: Schema, is_required: bool) -> str:
    name, kind = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key), rust_type(schema)
    serde = [f'rename = "{key}"'] * (name != key)
    if not is_required:
        kind = optional(kind)
        serde.append('skip_serializing_if = "Option::is_none"')
    attributes = f"#[serde({', '.join(serde)})]" * bool(serde) + "#[uniffi(default)]" * kind.startswith("Option<")
    return f"{doc(schema)}{attributes} pub {'r#type' if name == 'type' else name}: {kind},\n"


def variant(value: str) -> str:
    name = "".join(word[0].upper() + word[1:] for word in re.split("[_-]", value))
    return f'#[serde(rename = "{value}")]' * (name != value) + f"{name},\n"


def declaration(name: str) -> str:
    schema = DEFINITIONS[name]
    if "enum" in schema:
        kind, body = "Enum)] pub enum", "".join(map(variant, schema["enum"]))
    else:
        required = schema.get("required", [])
        fields = (field(key, member, key in required) for key, member in schema["properties"].items())
        kind, body = "Record)] pub struct", "".join(fields)
    return f"{doc(schema)}#[derive(Serialize, Deserialize, uniffi::{kind} {name} {{\n{body}}}"


def types() -> list[str]:
    for method in METHODS:
        for parameter in method.flattened:
            rust_type(parameter.schema)
    declarations = {name: declaration(name) for name in wanted}
    return [PREFACE, *(f"\n{declarations[name]}" for name in sorted(declarations))]
