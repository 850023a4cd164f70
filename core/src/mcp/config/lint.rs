//! Faults in servers' entries that load, but do not do what their author meant.

use std::ffi::OsStr;

use super::{Endpoint, MIN_TIMEOUT_MS, ServerConfig};
use crate::diagnostic::{Code, Diagnostics};
use crate::document::Entry;

const KEYS: &[&str] = &["args", "command", "env", "headers", "headersHelper", "oauth", "timeout", "type", "url"];

/// Lints a map of names to entries.
pub(crate) fn written(servers: &Entry<'_>) {
    for (_, server) in servers.members().unwrap_or_default() {
        server.report_misspelt_keys(KEYS);
        if let Some(timeout) = server.get("timeout")
            && timeout.to_value().as_f64().is_some_and(|count| count < MIN_TIMEOUT_MS)
        {
            timeout.warn(Code::TimeoutUnit, "it is in milliseconds, and is ignored below 1000");
        }
    }
}

/// `is_installed` looks a name up on the `PATH` that the server gets.
pub(crate) fn program(server: &ServerConfig, is_installed: impl Fn(&OsStr) -> bool, diagnostics: &Diagnostics) {
    // The entry as written is shown, since a variable in it may hold a secret.
    if let Endpoint::Stdio { argv, env } = &server.endpoint
        && let Some(program) = argv.first().filter(|program| !program.contains("${"))
        && !env.iter().any(|(name, _)| name == "PATH")
        && !is_installed(program.as_ref())
    {
        let cause =
            format!("the server {} starts {}, which cannot be found", server.name, server.definition["command"]);
        diagnostics.warn(Code::MissingProgram, &server.origin.place, cause);
    }
}
