//! Plugins that the host gives.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Invoker, State, Trust, Workspace, WorkspaceOptions};
use serde_json::json;

use crate::mcp::scripted;
use crate::project::{MANAGED, Project, Shorthand, Start, USER, hook, text};

const MANIFEST: &str = "my kit/.claude-plugin/plugin.json";
const HOOKS: &str = "my kit/hooks/hooks.json";

fn open(project: &Project, trust: Trust) -> Workspace {
    Workspace::open(WorkspaceOptions { plugin_dirs: vec![project.path("my kit")], trust, ..project.options() }).unwrap()
}

#[test]
fn a_plugin_brings_its_hooks_servers_and_skills() {
    let project = Project::new()
        .with(MANIFEST, json!({"name": "kit", "hooks": "./hooks/hooks.json"}))
        .with(HOOKS, hook("PreToolUse", "echo \"$CLAUDE_PLUGIN_ROOT\" >> \"$CLAUDE_PLUGIN_DATA/log\""))
        .with("my kit/.mcp.json", json!({"db": scripted(&[])}))
        .with("my kit/commands/git/sync.md", "In ${CLAUDE_PLUGIN_ROOT}")
        .with(USER, json!({"permissions": {"allow": ["mcp__plugin_kit_db"]}}));
    let session = open(&project, Trust::Restricted).start();
    assert_eq!(text(&session.run("mcp__plugin_kit_db__echo", json!({}))), "{}");
    assert_eq!(project.read("home/.claude/plugins/data/kit-inline/log"), project.expand("$ROOT/my kit\n"));
    assert_eq!(
        session.invoke_skill("kit:git:sync", "", Invoker::User).wait().unwrap().text,
        project.expand("In $ROOT/my kit")
    );
    assert_eq!(open(&project, Trust::Untrusted).inventory().servers[0].state, State::Held);
}

#[test]
fn a_plugin_that_cannot_be_read_may_have_held_a_guard() {
    for (file, content) in
        [(MANIFEST, "{"), (HOOKS, "{"), (MANIFEST, "{\"name\": \"kit\", \"hooks\": \"../outside.json\"}")]
    {
        let project = Project::new().with("outside.json", "{}").with(file, content);
        open(&project, Trust::Trusted).start().expect(Ask, &["ls"]);
    }
}

#[test]
fn user_config_reaches_a_hook_only_as_an_argument() {
    let manifest = json!({"name": "kit", "userConfig": {"word": {"type": "string", "default": "$(a b)"}}});
    let exec =
        json!({"type": "command", "command": "sh", "args": ["-c", "echo \"$0\" >&2; exit 2", "${user_config.word}"]});
    let project = Project::new().with(MANIFEST, manifest).with(HOOKS, hook("PreToolUse", exec));
    assert!(open(&project, Trust::Trusted).start().bash("ls").reason.unwrap().ends_with(": $(a b)"));
    project.write(HOOKS, hook("PreToolUse", "echo ${user_config.word}"));
    assert_eq!(open(&project, Trust::Trusted).inventory().hooks[0].state, State::Invalid);
}

#[test]
fn policy_can_refuse_a_plugin_and_an_untrusted_project_cannot() {
    let off = json!({"enabledPlugins": {"my kit@inline": false}});
    let project = Project::new().with(HOOKS, hook("PreToolUse", "exit 2")).with(crate::project::PROJECT, off);
    open(&project, Trust::Restricted).start().expect(Deny, &["ls"]);
    project.write(MANAGED, json!({"disableSideloadFlags": true}));
    open(&project, Trust::Restricted).start().expect(Allow, &["ls"]);
}
