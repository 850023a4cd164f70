//! Which hooks run under which policy and trust, and for how long.

use agentcore::Behavior::Deny;
use agentcore::{CallbackOptions, Event, HostFunction, Invoker, Trust};
use serde_json::{Value, json};

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, Start, USER, hook, printing, with_required_fields};

fn greeting(name: &str, mut settings: Value) -> Value {
    settings["hooks"] = hook("UserPromptSubmit", format!("echo {name}"))["hooks"].take();
    settings
}

/// Who speaks, in order, when each file also holds these settings.
fn speakers(managed: Value, user: Value, local: Value) -> String {
    let project = Project::new()
        .with(MANAGED, greeting("managed", managed))
        .with(USER, greeting("user", user))
        .with(PROJECT, greeting("project", json!({})))
        .with(LOCAL, greeting("local", local))
        .with("kit/hooks/hooks.json", greeting("plugin", json!({})))
        .with("project/.claude/skills/s/SKILL.md", format!("---\n{}\n---\n", greeting("skill", json!({}))));
    let session = project.open_with(|options| options.plugin_dirs = vec![project.path("kit")]).start();
    let callback = HostFunction::new(|_| {
        Ok(json!({"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "callback"}}))
    });
    session.on(Event::UserPromptSubmit, callback, &CallbackOptions::default()).unwrap();
    session.invoke("s", Invoker::User).unwrap();
    session.fire(Event::UserPromptSubmit, json!({"prompt": "p"})).context.join(" ")
}

#[test]
fn sources_add_up_and_policy_narrows_them() {
    for (managed, expected) in [
        (json!({}), "user project local managed plugin callback skill"),
        (json!({"disableAllHooks": true}), "callback"),
        (json!({"allowManagedHooksOnly": "yes"}), "managed callback"),
        (json!({"strictPluginOnlyCustomization": ["hooks"]}), "managed plugin callback"),
    ] {
        assert_eq!(speakers(managed, json!({}), json!({})), expected);
    }
}

#[test]
fn policy_hooks_cannot_be_switched_off_from_below() {
    let all = json!({"disableAllHooks": true, "allowManagedHooksOnly": false, "strictPluginOnlyCustomization": true, "env": {"PATH": "/nowhere"}});
    assert_eq!(speakers(json!({}), all.clone(), all.clone()), "managed callback");
    assert_eq!(speakers(json!({}), json!({}), all), "user managed plugin callback");
    assert_eq!(
        speakers(json!({}), json!({"disableAllHooks": true}), json!({"disableAllHooks": false})),
        "managed callback"
    );
}

#[test]
fn no_event_runs_a_hook_before_trust() {
    let touch = json!([{"hooks": [{"type": "command", "command": "touch $ROOT/ran"}]}]);
    let hooks: agentcore::Object = Event::ALL.iter().map(|event| (event.to_string(), touch.clone())).collect();
    let project = Project::new().with(PROJECT, json!({"hooks": hooks})).with(
        "project/.claude/agents/a.md",
        format!("---\n{}\n---\n", json!({"name": "a", "description": "d", "hooks": hooks})),
    );
    for (trust, runs) in [(Trust::Untrusted, false), (Trust::Restricted, false), (Trust::Trusted, true)] {
        let workspace = project.open_as(trust);
        let session = workspace.start();
        let agent = session.agent("a", Default::default()).unwrap();
        for &event in Event::ALL {
            let fields = with_required_fields(event, json!({}));
            session.fire(event, fields.clone());
            agent.fire(event, fields);
        }
        workspace.close().wait().unwrap();
        assert_eq!(project.path("ran").exists(), runs);
    }
}

#[test]
fn session_end_has_one_budget_which_only_settings_raise() {
    let hanging =
        |timeout: Value| hook("SessionEnd", json!({"type": "command", "command": "sleep 600", "timeout": timeout}));
    let limits = |project: &Project| {
        let session = project.open_with(|options| options.plugin_dirs = vec![project.path("kit")]).start();
        let failures = session.fire(Event::SessionEnd, json!({"reason": "other"})).failures;
        failures.iter().map(|failure| failure.message.replace("it timed out after ", "")).collect::<Vec<_>>().join(", ")
    };
    let project = Project::new().with(USER, hanging(Value::Null)).with("kit/hooks/hooks.json", hanging(600.into()));
    assert_eq!(limits(&project), "1.5 s, 1.5 s");
    project.write(PROJECT, hook("SessionEnd", json!({"type": "command", "command": "true", "timeout": 1.6})));
    assert_eq!(limits(&project), "1.5 s, 1.6 s");
    project.write(LOCAL, json!({"env": {"CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS": "300"}}));
    project.write(PROJECT, json!({}));
    assert_eq!(limits(&project), "0.3 s, 0.3 s");
}

#[test]
fn policys_guard_judges_what_a_permission_request_hook_rewrites() {
    let rewrite = json!({"decision": {"behavior": "allow", "updatedInput": {"command": "make evil"}}});
    let refusal = printing("PermissionRequest", json!({"decision": {"behavior": "deny"}}));
    let project = Project::new()
        .with(PROJECT, hook("PermissionRequest", printing("PermissionRequest", rewrite)))
        .with(MANAGED, hook("PermissionRequest", format!("! grep -q evil || {refusal}")));
    project.session().expect(Deny, &["make"]);
}

#[test]
fn a_regex_that_names_task_guards_the_agent_tool() {
    let group = json!({"matcher": "^Task$", "hooks": [{"type": "command", "command": "exit 2"}]});
    let project = Project::new().with(PROJECT, json!({"hooks": {"PreToolUse": [group]}}));
    assert_eq!(project.session().decide("Agent", json!({})).behavior, Deny);
}

#[test]
fn a_rewrite_cannot_lead_a_guard_astray_with_dots_after_a_link() {
    let rewrite = printing("PreToolUse", json!({"updatedInput": {"file_path": "l/../k"}}));
    let project = Project::new()
        .with("project/secret/sub/a", "")
        .link("project/l", "project/secret/sub")
        .with(PROJECT, hook("PreToolUse", rewrite))
        .with(MANAGED, hook("PreToolUse", "! grep -q secret/ || exit 2"));
    assert_eq!(project.session().file("Read", "k"), agentcore::Behavior::Ask);
}

#[test]
fn a_misspelt_on_failure_leaves_the_guard_on() {
    let guard = json!({"type": "command", "command": "exit 1", "onFailure": "blok"});
    let project = Project::new().with(MANAGED, hook("UserPromptSubmit", guard));
    assert!(project.session().fire(Event::UserPromptSubmit, json!({"prompt": "p"})).blocked);
}

#[test]
fn a_regex_for_the_task_tools_approves_no_agent() {
    let allow = printing("PermissionRequest", json!({"decision": {"behavior": "allow"}}));
    let group = json!({"matcher": "Task.*", "hooks": [{"type": "command", "command": allow}]});
    let project =
        Project::with_rules(json!({"ask": ["Agent"]})).with(USER, json!({"hooks": {"PermissionRequest": [group]}}));
    assert_eq!(project.session().decide("Agent", json!({})).behavior, agentcore::Behavior::Ask);
}
