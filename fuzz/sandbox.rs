//! What the targets share: folders of their own, and workspaces in which no fuzzed text is run or used as an address.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use agentcore::{Behavior, Session, SessionOptions, ToolCall, Trust, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap().keep().canonicalize().unwrap();
    ["home", "managed", "project/sub"].iter().for_each(|name| fs::create_dir_all(root.join(name)).unwrap());
    ["project/secret", "project/sub/x"].iter().for_each(|name| fs::write(root.join(name), "").unwrap());
    root
});

pub fn root() -> &'static Path {
    &ROOT
}

/// Whether a path in `text` could lead the checks to look outside our folders.
pub fn may_leave(text: &str) -> bool {
    let is_relative = |at: usize| text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '~');
    text.contains("..") || !text.match_indices('/').all(|(at, _)| is_relative(at))
}

pub fn options(settings: Value) -> WorkspaceOptions {
    let mut options = WorkspaceOptions {
        cwd: Some(root().join("project")),
        home: Some(root().join("home")),
        managed_dir: Some(root().join("managed")),
        sources: Some(Vec::new()),
        settings: serde_json::from_value(settings).unwrap(),
        trust: Trust::Trusted,
        ..Default::default()
    };
    // No command can start behind a wrapper that does not exist.
    options.hooks.wrapper = vec![root().join("absent").display().to_string()];
    options
}

pub fn session_options() -> SessionOptions {
    SessionOptions { transcript_path: Some(root().join("transcript")), ..Default::default() }
}

pub fn start(workspace: &Workspace) -> Session {
    workspace.session(session_options()).unwrap()
}

pub fn under(permissions: Value) -> Session {
    start(&Workspace::open(options(json!({"permissions": permissions}))).unwrap())
}

pub fn verdict(session: &Session, tool: &str, input: Value) -> Behavior {
    session.authorize(ToolCall::new(tool, input).unwrap()).wait().unwrap().behavior
}

pub fn bash(session: &Session, command: &str) -> Behavior {
    verdict(session, "Bash", json!({"command": command}))
}
