//! Takes a case's steps, in this process or in a host of the user's. Either way each result is its JSON.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use agentcore::{
    Error, ErrorKind, HostFunction, Mode, Result, Service, SessionOptions, ToolCall, Workspace, WorkspaceOptions,
};
use serde_json::{Value, json};

use super::case::Step;
use crate::progress::Watcher;

pub fn in_process(options: WorkspaceOptions, mode: Option<Mode>, steps: Vec<Step>) -> Result<Vec<Value>> {
    let workspace = Workspace::open(options)?;
    let session = workspace.session(SessionOptions { mode, ..SessionOptions::default() })?;
    session.serve(Service::Approve, HostFunction::approver(|_| true));
    let watcher = Watcher::of(&session);
    let take = |step| {
        Ok(match step {
            Step::Authorize(call) => {
                json!(watcher.wait("the hooks", session.authorize(ToolCall::new(call.tool, call.input.into())?))?)
            }
            Step::Emit { event, fields } => json!(watcher.wait("the hooks", session.emit(event, fields))?),
            Step::Listing => json!({"text": session.skill_listing()?}),
            Step::Skill(skill) => {
                match watcher.wait("the skill", session.invoke_skill(&skill.name, &skill.args, skill.by.parse()?)) {
                    Err(error) if error.kind != ErrorKind::Closed => json!({"error": error}),
                    invocation => json!(invocation?),
                }
            }
        })
    };
    let results = steps.into_iter().map(take).collect();
    workspace.close().wait()?;
    results
}

/// The program reads one request on stdin, and prints a list with a result for each step.
pub fn through(host: &[String], options: &WorkspaceOptions, mode: Option<Mode>, steps: &[Step]) -> Result<Vec<Value>> {
    let WorkspaceOptions { cwd, home, managed_dir, withhold_env, .. } = options;
    let [cwd, home, managed_dir] =
        [cwd, home, managed_dir].map(|path| path.as_ref().map(|path| path.to_string_lossy()));
    let request = json!({"cwd": cwd, "home": home, "managed_dir": managed_dir, "mode": mode, "steps": steps});
    let run = || {
        // A file, unlike a pipe, does not need the host to read before it writes.
        let mut input = tempfile::tempfile()?;
        input.write_all(request.to_string().as_bytes())?;
        input.rewind()?;
        let mut command = Command::new(&host[0]);
        withhold_env.iter().fold(&mut command, Command::env_remove).args(&host[1..]).stdin(Stdio::from(input)).output()
    };
    let output = run().map_err(|error| Error::invalid_input(format!("{}: {error}", host[0])))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(ErrorKind::Internal, format!("the host ended with {}\n{}", output.status, said.trim())));
    }
    let results: Vec<Value> = agentcore::parse_json("the host's output", &String::from_utf8_lossy(&output.stdout))?;
    if results.len() != steps.len() {
        return Err(Error::invalid_input(format!("the host gave {} results for {} steps", results.len(), steps.len())));
    }
    // An empty result lacks every text, and so would pass.
    let lacking = steps.iter().zip(&results).find_map(|(step, result)| {
        let keys: &[&str] = match step {
            Step::Authorize(_) => &["behavior"],
            Step::Emit { .. } => &["blocked"],
            Step::Listing => &["text"],
            Step::Skill(_) => &["text", "error"],
        };
        keys.iter().all(|key| result[key].is_null()).then_some(keys[0])
    });
    lacking.map_or(Ok(results), |key| Err(Error::invalid_input(format!("the host gave a result without {key:?}"))))
}
