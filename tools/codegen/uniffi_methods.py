"""Generates the Rust methods from which uniffi makes Kotlin's and Swift's."""

from .schema import BANNER, CLASSES, Method, Parameter, name_of, wrap
from .uniffi_types import doc, optional, rust_type

# The optional fields of these types arrive in one record, which the binding declares by hand.
GROUPED = {"ToolCall": "CallOptions"}
PREFACE = f"""//! {BANNER}

use std::sync::Arc;

use agentcore::facade::Input;

use crate::dispatch::{{self, fields}};
use crate::error::Result;
use crate::functions::HostFunction;
use crate::json::{{Json, to_value}};
use crate::session::{{CallOptions, Session}};
use crate::types::*;
use crate::workspace::Workspace;
"""


def group_of(parameter: Parameter) -> str | None:
    return GROUPED.get(name_of(parameter.schema)) if parameter.fields and isinstance(parameter.schema, dict) else None


def type_of(parameter: Parameter) -> str:
    """uniffi can only give a parameter its type's own default, so any other default is left to the core."""
    kind = "Arc<dyn HostFunction>" if parameter.is_function else rust_type(parameter.schema)
    return optional(kind) if parameter.is_optional and parameter.default not in ("", 0) else kind


def value(parameter: Parameter, owner: str = "") -> str:
    name = parameter.name
    return f'{name}.parse("{name}")?' if type_of(parameter) == "Json" else f'to_value("{name}", {owner}{name})?'


def argument(parameter: Parameter) -> str:
    if parameter.fields is None:
        return f"{parameter.name}.into()" if parameter.is_number else f"Input::Value({value(parameter)})"
    owner = "options." if group_of(parameter) else ""
    members = (f'("{own.name}", {value(own, owner * own.is_optional)})' for own in parameter.fields)
    return f"fields([{', '.join(members)}])"


def define(method: Method) -> list[str]:
    declared = []
    for parameter in method.parameters:
        group = group_of(parameter)
        own = [field for field in parameter.fields or [parameter] if not (group and field.is_optional)]
        declared += [(field.name, type_of(field), field.is_optional) for field in own]
        declared += [("options", group, True)] if group else []
    declared.sort(key=lambda entry: entry[2])
    defaults = ", ".join(f"default({name})" for name, _, is_optional in declared if is_optional)
    signature = ", ".join(["&self", *(f"{name}: {kind}" for name, kind, _ in declared)])
    function = method.function
    host = "None" if not function else function.name if function.is_optional else f"Some({function.name})"
    request = f'(&self.0, "{method.name}", vec![{", ".join(map(argument, method.arguments))}], {host})'
    result = "()" if method.returns_nothing else rust_type(method.result)
    return [
        doc({"description": "\n".join(wrap(method.description, 112))}).rstrip(),
        *[f"#[uniffi::method({defaults})]"] * bool(defaults),
        f"{'async ' * method.waits}fn {method.name}({signature}) -> Result<{result}> {{",
        f"dispatch::wait{request}.await }}\n" if method.waits else f"dispatch::call{request} }}\n",
    ]


def methods() -> list[str]:
    lines = [PREFACE]
    for name, own in CLASSES.items():
        lines += ["#[uniffi::export]", f"impl {name} {{", *(line for method in own for line in define(method)), "}\n"]
    return lines
