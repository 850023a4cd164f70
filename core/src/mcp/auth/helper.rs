//! `headersHelper`: a shell command that prints headers.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::Duration;

use reqwest::header::HeaderMap;

use crate::mcp::config::Helper;
use crate::mcp::secrets::is_credential;
use crate::mcp::setup::Setup;
use crate::runtime::{self, Command, http};
use crate::wire;

const TIMEOUT: Duration = Duration::from_secs(10);

/// No error shows what it printed, on either stream.
pub(super) async fn run(helper: &Helper, setup: &Setup) -> Result<HeaderMap, String> {
    let config = &setup.config;
    let mut variables = vec![
        ("CLAUDE_CODE_MCP_SERVER_NAME".into(), config.name.clone().into()),
        ("CLAUDE_CODE_MCP_SERVER_URL".into(), helper.url.clone().into()),
        ("CLAUDE_PROJECT_DIR".into(), setup.project().clone().into()),
    ];
    let of_plugin = config.bundle.iter().flat_map(|bundle| bundle.variables());
    variables.extend(of_plugin.filter(|(name, _)| !is_credential(name.as_ref())));
    let inherited = setup.environment().variables(config.origin.owner);
    let command = Command {
        argv: runtime::shell::default(&helper.command, setup.environment(), config.origin.owner),
        // Never the project in its place, whose files a relative command would then run.
        cwd: if helper.cwd.is_dir() { &helper.cwd } else { "/".as_ref() },
        inherited: inherited.filter(|(name, _)| !(helper.is_foreign && is_credential(name))).collect(),
        variables,
        merges_output: false,
    };
    let (child, pipes) = command.spawn().map_err(|error| format!("cannot be started: {error}"))?;
    let output = match runtime::capture(child, pipes, "".into(), TIMEOUT, setup.helpers.ticket()).await {
        Ok(output) if output.status.success() => output.stdout,
        Ok(output) => return Err(format!("failed ({})", output.status)),
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            return Err(format!("took more than {} s", TIMEOUT.as_secs()));
        }
        Err(error) => return Err(format!("failed: {error}")),
    };
    let printed: BTreeMap<String, String> =
        wire::parse_lossy(&output).map_err(|_| "must print a JSON object of text values")?;
    http::headers(printed.iter()).map_err(|cause| format!("failed: {cause}"))
}
