"""Generates the C library's functions, from which cbindgen makes the header, and the C++ methods that wrap them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .schema import BANNER, CLASSES, ROOT, Method, Parameter, kinds, wrap

ABI = ROOT / "tests/formats/abi-1.h"
PREFACE = f"""//! {BANNER}

use std::ffi::{{c_char, c_void}};

use crate::cancel::Cancel;
use crate::dispatch::{{dispatch, without_result}};
use crate::function::{{Function, HostFn, ReleaseFn}};
use crate::operation::{{OperationHandle, block, start}};
use crate::session::SessionHandle;
use crate::status::Status;
use crate::text::Str;
use crate::workspace::WorkspaceHandle;
"""


@dataclass
class Symbol:
    """One C function. If it waits, it also has a twin whose name ends in `_start`."""

    handle: str
    name: str
    method: Method
    parameters: list[Parameter]
    doc: str

    def __str__(self) -> str:
        return f"agentcore_{self.handle}_{self.name}"

    def is_optional(self, parameter: Parameter) -> bool:
        """A caller who chose the longer of two functions means its text, even if that is empty."""
        return parameter.is_optional and self.method.c_short is None


def notes(method: Method, parameters: list[Parameter]) -> Iterator[str]:
    for parameter in parameters:
        if parameter.fields:
            fields = (f"`{field.name}`{' (optional)' * field.is_optional}" for field in parameter.fields)
            yield f"`{parameter.name}` is a JSON object with {', '.join(fields)}."
        elif parameter.is_function:
            yield f"`{parameter.name}` may be NULL." * parameter.is_optional
        elif not parameter.is_text and not parameter.is_number:
            yield f"`{parameter.name}` is JSON."
        elif parameter.is_text and parameter.is_optional and not method.c_short:
            yield f"`{parameter.name}` may be empty."
    if not method.returns_nothing:
        text = "text" if "string" in kinds(method.result) else "JSON"
        yield f"The result is {text}{', or NULL' * ('null' in kinds(method.result))}."


def symbols(name: str) -> Iterator[Symbol]:
    for method in CLASSES[name]:
        forms = [(method.c_name, method.parameters, method.description)]
        if method.c_short:
            required = [parameter for parameter in method.parameters if not parameter.is_optional]
            forms.insert(0, (method.c_short, required, method.description.partition("\n\n")[0]))
        for own, parameters, doc in forms:
            yield Symbol(
                name.lower(), own, method, parameters, f"{doc}\n\n{' '.join(notes(method, parameters))}".strip()
            )


def declare(parameter: Parameter) -> str:
    if parameter.is_function:
        return f"{parameter.name}: HostFn, data: *mut c_void, release: ReleaseFn"
    return f"{parameter.name}: {'f64' if parameter.is_number else 'Str'}"


def convert(symbol: Symbol, parameter: Parameter) -> str:
    if parameter.is_number:
        return f"{parameter.name}.into()"
    text = "optional_text_input" if symbol.is_optional(parameter) else "text_input"
    return f'{parameter.name}.{text if parameter.is_text else "json_input"}("{parameter.name}")?'


def define(symbol: Symbol) -> list[str]:
    method, function = symbol.method, symbol.method.function
    inputs = ", ".join(convert(symbol, own) for own in symbol.parameters if not own.is_function)
    host = f"Some({function.name})" if function else "None"
    work = f'|| dispatch("{symbol.handle}", {symbol.handle}, "{method.name}", vec![{inputs}], {host})'
    leading = [f"{symbol.handle}: *const {symbol.handle.title()}Handle", *map(declare, symbol.parameters)]

    def entry(name: str, doc: str, trailing: list[str], body: str) -> list[str]:
        return [
            *(f"/// {line}" for line in wrap(doc, 116)),
            "#[unsafe(no_mangle)]",
            f'pub unsafe extern "C" fn {name}({", ".join(leading + trailing)}) -> Status {{',
            *([f"let {function.name} = Function::adopt({function.name}, data, release);"] if function else []),
            f"{body} }}\n",
        ]

    out = "out: *mut *mut c_char"
    if method.waits:
        blocking = entry(str(symbol), symbol.doc, ["cancel: *const Cancel", out], f"block(cancel, out, {work})")
        doc = f"The stepwise form of `{symbol}`."
        return blocking + entry(f"{symbol}_start", doc, ["out: *mut *mut OperationHandle"], f"start(out, {work})")
    if method.returns_nothing:
        return entry(str(symbol), symbol.doc, [], f"without_result({work})")
    return entry(str(symbol), symbol.doc, [out], f"block(std::ptr::null(), out, {work})")


def functions() -> list[str]:
    every = [symbol for name in CLASSES for symbol in symbols(name) if "c" not in symbol.method.custom]
    minor = f"/// Rises when a function or a code is added.\npub const AGENTCORE_ABI_MINOR: u32 = {abi_minor()};\n"
    return [PREFACE, minor, *(line for symbol in every for line in define(symbol))]


def fill(start: str, items: list[str], end: str) -> str:
    """Joins a list of arguments, and breaks the line where it would be too long."""
    lines = [start]
    for item in [f"{item}, " for item in items[:-1]] + [f"{''.join(items[-1:])}{end}"]:
        if len(lines[-1] + item.rstrip()) > 120:
            lines[-1:] = [lines[-1].rstrip(), " " * len(start)]
        lines[-1] += item
    return "\n".join(lines)


def overload(symbol: Symbol, *, is_stepwise: bool, takes_function: bool) -> list[str]:
    declared, passed = [], ["get()"]
    for own in symbol.parameters:
        if own.is_function:
            declared += [f"F {own.name}"] * takes_function
            passed += ["C::invoke", f"C::data({own.name})", "C::release"] if takes_function else ["nullptr"] * 3
        else:
            default = "{}" if own.default is None else json.dumps(own.default)
            kind = "double" if own.is_number else "Text"
            declared.append(f"{kind} {own.name}" + f" = {default}" * symbol.is_optional(own))
            passed.append(own.name)
    if is_stepwise:
        result, helper = "Operation", "start"
    elif symbol.method.returns_nothing and not symbol.method.waits:
        result, helper = "void", "call"
    elif "null" in kinds(symbol.method.result):
        result, helper = "std::optional<std::string>", "optional_text"
    else:
        result, helper = "std::string", "text"
    if symbol.method.waits and not is_stepwise:
        declared.append("const Cancel *cancel = nullptr")
        passed.append("detail::raw(cancel)")
    suffix = "_start" * is_stepwise
    return [
        *["  template <class F, std::enable_if_t<detail::is_function<F>, int> = 0>"] * takes_function,
        fill(f"  {result} {symbol.name}{suffix}(", declared, ") const {"),
        *["    using C = detail::Function<F>;"] * takes_function,
        fill(f"    {'return ' * (result != 'void')}detail::{helper}(", [f"{symbol}{suffix}", *passed], ");"),
        "  }",
    ]


def wrap_in_cpp(symbol: Symbol) -> Iterator[str]:
    function = symbol.method.function
    yield from (f"  /// {line}".rstrip() for line in wrap(symbol.method.description.partition("\n\n")[0], 114))
    for takes_function in [False] * (not function or function.is_optional) + [True] * bool(function):
        for is_stepwise in [False] + [True] * symbol.method.waits:
            yield from overload(symbol, is_stepwise=is_stepwise, takes_function=takes_function)


def cpp() -> list[str]:
    """Returns the C++ header with the text between each pair of markers replaced."""

    def section(match: re.Match[str]) -> str:
        return match[1] + "\n\n".join("\n".join(wrap_in_cpp(symbol)) for symbol in symbols(match[2])) + "\n"

    markers = r"(?s)(  // The methods of (\w+) from here on are generated[^\n]*\n).*?(?=  // The generated methods end)"
    return re.sub(markers, section, (ROOT / "include/agentcore.hpp").read_text()).splitlines()


def prototypes(symbol: Symbol) -> Iterator[tuple[str, str]]:
    function = "agentcore_host_fn, void *, agentcore_release_fn"
    types = (
        function if own.is_function else "double" if own.is_number else "agentcore_str" for own in symbol.parameters
    )
    leading = [f"const agentcore_{symbol.handle} *", *types]
    if symbol.method.waits:
        forms = {str(symbol): ["const agentcore_cancel *", "char **"], f"{symbol}_start": ["agentcore_operation **"]}
    else:
        forms = {str(symbol): [] if symbol.method.returns_nothing else ["char **"]}
    for name, trailing in forms.items():
        yield name, f"agentcore_status {name}({', '.join(leading + trailing)});"


def abi_minor() -> int:
    return max(map(int, re.findall(r"Added in version 1\.(\d+)", ABI.read_text())), default=0)


def abi() -> list[str]:
    """Returns the record of the ABI, with any new functions added as the next minor version. No line is changed, so
    the tests still catch a function that has changed or gone."""
    record = ABI.read_text()
    every = (prototype for name in CLASSES for symbol in symbols(name) for prototype in prototypes(symbol))
    added = [line for name, line in every if f"{name}(" not in record]
    return [*record.splitlines(), *["", f"/* Added in version 1.{abi_minor() + 1}. */"] * bool(added), *added]
