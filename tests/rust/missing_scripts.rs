//! A guard whose script cannot start makes its calls ask. A guard that ran and crashed does not.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Behavior, Event};
use serde_json::{Value, json};

use crate::project::{PROJECT, Project, Shorthand, USER, hook, printing};

fn project(handler: impl Into<Value>) -> Project {
    Project::new()
        .with(PROJECT, hook("PreToolUse", handler))
        .with("project/sub/notes.txt", "")
        .with("project/crash.js", "require('fs').readFileSync('gone.js')")
        .with("project/crash.py", "import gone")
        .with("project/my hooks/crash.sh", "exec < gone.txt; exit 1")
}

#[track_caller]
fn expect(behavior: Behavior, commands: &[&str]) {
    for command in commands {
        assert_eq!(project(*command).session().bash("ls").behavior, behavior, "{command}");
    }
}

#[test]
fn a_missing_script_asks_however_it_is_started() {
    expect(
        Ask,
        &[
            r#"node "$CLAUDE_PROJECT_DIR/gone.js""#,
            "node gone.js 2>/dev/null",
            "node $HOME/gone.mjs 2>/dev/null",
            "node sub",
            "node --stack-size=900 gone.js",
            "cd sub && node crash.js",
            "A=1 timeout 20 node gone.js",
            r#"node "$(pwd)/gone.js""#,
            r#"node "$CLAUDE_PLUGIN_ROOT/gone.js""#,
            "sh -c 'node gone.js'",
            "node gone.js | cat",
            "node gone.js || node lost.js",
            "python3 -m gone",
        ],
    );
    let exec = json!({"type": "command", "command": "node", "args": ["${CLAUDE_PROJECT_DIR}/gone.js"]});
    assert!(project(exec).session().bash("ls").reason.unwrap().contains("gone.js does not exist"));
}

#[test]
fn an_interpreter_that_exits_with_2_still_denies() {
    expect(Deny, &["python3 gone.py", "node gone.js || exit 2"]);
}

#[test]
fn a_hook_that_ran_or_has_a_fallback_asks_nothing() {
    expect(
        Allow,
        &[
            "node crash.js",
            "node crash.js gone.js",
            "python3 crash.py",
            r#"bash "$(pwd)/my hooks/crash.sh""#,
            "cat gone.txt",
            "node gone.js || true",
            "node gone.js || node crash.js",
            "[ -f gone.js ] && node gone.js",
            "echo 'console.error(1)' > made.js; node made.js; rm made.js",
        ],
    );
    let lenient = json!({"type": "command", "command": "node gone.js", "onFailure": "continue"});
    project(lenient).session().expect(Allow, &["ls"]);
}

#[test]
fn the_script_is_looked_for_when_and_where_the_hook_runs() {
    let project = project("node guard.js");
    let session = project.session();
    session.expect(Ask, &["ls"]);
    project.write("project/guard.js", "process.exit(1)");
    session.expect(Allow, &["ls"]);
    session.fire(Event::CwdChanged, json!({"new_cwd": "sub"}));
    session.expect(Ask, &["ls"]);
}

#[test]
fn another_hook_cannot_answer_a_prompt_for_a_missing_guard() {
    let approves = printing("PermissionRequest", json!({"decision": {"behavior": "allow"}}));
    let project = Project::new()
        .with(USER, hook("PermissionRequest", approves))
        .with(PROJECT, hook("PermissionRequest", "python3 gone.py"));
    project.session().expect(Ask, &["make"]);
}
