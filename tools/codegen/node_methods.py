"""Generates the Node package's methods. `tsc` then makes their declarations from the JSDoc comments."""

import json
import re

from .schema import (
    BANNER,
    CLASSES,
    DEFINITIONS,
    Method,
    Parameter,
    Schema,
    alternatives,
    camel,
    description,
    name_of,
    wrap,
)

SCALARS = {"string": "string", "boolean": "boolean", "integer": "number", "number": "number", "null": "null"}
PREFACE = f"""// {BANNER}
const {{ only }} = require("./json");

/** @import * as core from "./types" */
/** @import {{ Fields, Run }} from "./options" */
"""


def typescript(schema: Schema | bool) -> str:
    def member(own: Schema) -> str:
        if "$ref" in own:
            return f"core.{name_of(own)}"
        if "enum" in own:
            return " | ".join(map(json.dumps, own["enum"]))
        if own.get("type") == "array":
            return f"Array<{typescript(own['items'])}>"
        return {**SCALARS, "object": "Fields"}.get(own.get("type", ""), "unknown")

    return " | ".join(map(member, alternatives(schema)))


def type_of(parameter: Parameter) -> str:
    return "Run" if parameter.is_function else typescript(parameter.schema)


def identifier(parameter: Parameter) -> str:
    return "run" if parameter.is_function else camel(parameter.name)


def argument(parameter: Parameter) -> str:
    if parameter.fields is None:
        return identifier(parameter)
    members = (
        own.name if own.name == camel(own.name) else f"{own.name}: {camel(own.name)}" for own in parameter.fields
    )
    return f"{{ {', '.join(members)} }}"


def tag(kind: str, name: str, text: str) -> list[str]:
    return wrap(f"@param {{{kind}}} {name} {text}", 115)


def define(method: Method) -> list[str]:
    named = [own for own in method.flattened if own.is_named or (own.is_function and own.is_optional)]
    positional = [own for own in method.flattened if own not in named]
    options = [(identifier(own), type_of(own), description(own.schema)) for own in named]
    if method.waits:
        options.append(("signal", "AbortSignal", "Aborting rejects the promise, and ends what the call started."))

    doc = wrap(re.sub(r"`\w+`", lambda name: camel(name[0]), method.description), 115)
    for own in positional:
        doc += tag(
            type_of(own), f"[{identifier(own)}]" if own.is_optional else identifier(own), description(own.schema)
        )
    doc += tag("object", "[options]", "") if options else []
    doc += [line for name, kind, text in options for line in tag(kind, f"[options.{name}]", text)]
    result = "void" if method.returns_nothing else typescript(method.result)
    doc.append(f"@returns {{{f'Promise<{result}>' if method.waits else result}}}")

    names = [name for name, _, _ in options]
    request = [json.dumps(method.name), f"[{', '.join(map(argument, method.arguments))}]"]
    request += ["signal"] * method.waits + ["run"] * bool(method.function)
    call = f"this.#dispatcher.{'wait' if method.waits else 'call'}({', '.join(request)});"
    prefix = "async " if method.waits else "get " if method.is_property else ""
    return [
        "/**",
        *(f" * {line}".replace("*/", "*\\/") for line in doc),
        " */",
        f"{prefix}{camel(method.name)}({', '.join([*map(identifier, positional), *['options'][: len(names)]])}) {{",
        *([f"const {{ {', '.join(names)} }} = only(options, {json.dumps(names)});"] if names else []),
        call if method.returns_nothing and not method.waits else f"return {call}",
        "}\n",
    ]


def methods() -> list[str]:
    lines = [PREFACE]
    for name, own in CLASSES.items():
        lines += [
            f"class {name}Methods {{\n#dispatcher;\n",
            '/** @param {import("./dispatcher").Dispatcher} dispatcher */',
            "constructor(dispatcher) { this.#dispatcher = dispatcher; }\n",
            *(line for method in own if "node" not in method.custom for line in define(method)),
            "}\n",
        ]
    services = {camel(name): name for name in DEFINITIONS["Service"]["enum"]}
    return [
        *lines,
        "/** The core's name for each of a session's options that is a service. */",
        f"const SERVICES = {json.dumps(services)};\n",
        *(f"exports.{name} = {name};" for name in ["SERVICES", *(f"{name}Methods" for name in CLASSES)]),
    ]
