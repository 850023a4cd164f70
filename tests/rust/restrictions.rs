//! Each setting or variable of Claude Code's that restricts is honoured, or makes the calls that it covers ask.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{BundledSkill, Invoker, Mode, Service, SessionOptions, Trust};
use serde_json::{Value, json};

use crate::project::{MANAGED, PROJECT, Project, Recorder, Shorthand, Start, USER};

fn variable(name: &str, value: &str) -> Value {
    json!({"env": {format!("CLAUDE_CODE_{name}"): value}})
}

fn bypassing() -> SessionOptions {
    SessionOptions { mode: Some(Mode::BypassPermissions), ..Default::default() }
}

#[test]
fn a_restriction_covers_its_tool_and_no_other() {
    let (none, ls) = (json!({}), json!({"command": "ls"}));
    for (settings, tool, input, behavior) in [
        (json!({"disableArtifact": true}), "Artifact", &none, Deny),
        (json!({"enableArtifact": false}), "Artifact", &none, Deny),
        (json!({"disableWorkflows": "yes"}), "Workflow", &none, Deny),
        (json!({"disableWorkflows": false, "enableWorkflows": true}), "Workflow", &none, Allow),
        (json!({"isolatePeerMachines": true}), "SendMessage", &none, Ask),
        (json!({"permissions": {"blockWritesOutsideWorkingDirectories": true}}), "EnterWorktree", &none, Deny),
        (
            json!({"permissions": {"blockFileToolReadsOutsideWorkingDirectories": true}}),
            "Read",
            &json!({"file_path": "../a"}),
            Deny,
        ),
        (variable("DISABLE_CRON", "TRUE"), "CronCreate", &none, Deny),
        (variable("DISABLE_CRON", "0"), "CronCreate", &none, Allow),
        (variable("DISABLE_BACKGROUND_TASKS", "1"), "Bash", &json!({"command": "ls", "run_in_background": true}), Deny),
        (variable("DISABLE_BACKGROUND_TASKS", "1"), "Bash", &ls, Allow),
        (variable("FORK_SUBAGENT", "0"), "Agent", &json!({"subagent_type": "fork"}), Deny),
        (variable("USE_POWERSHELL_TOOL", "0"), "PowerShell", &ls, Deny),
        (variable("SAFE_MODE", "1"), "mcp__db__query", &none, Ask),
        (variable("SIMPLE", "1"), "WebSearch", &none, Ask),
        (variable("SCRIPT_CAPS", r#"{"deploy.sh": 2}"#), "Bash", &json!({"command": "./deploy.sh"}), Ask),
        (variable("PERFORCE_MODE", "1"), "Write", &json!({"file_path": "a"}), Ask),
        (variable("MAX_WEB_SEARCHES_PER_SESSION", "5"), "WebSearch", &none, Ask),
        (variable("MAX_WEB_SEARCHES_PER_SESSION", "500"), "WebSearch", &none, Allow),
        (variable("MAX_SUBAGENT_SPAWN_DEPTH", "1"), "Agent", &none, Ask),
    ] {
        let project = Project::new().with(PROJECT, settings.clone());
        for trust in [Trust::Trusted, Trust::Untrusted] {
            let session = project.open_as(trust).session(bypassing()).unwrap();
            let verdicts = [session.decide(tool, input.clone()).behavior, session.file("Read", "a")];
            assert_eq!(verdicts, [behavior, Allow], "{settings}");
        }
    }
}

#[test]
fn a_restriction_that_is_not_supported_names_its_line_and_counts_only_where_it_may_be_set() {
    for (settings, file, line) in [
        (json!({"policyHelper": {"path": "/opt/policy"}}), MANAGED, 2),
        (json!({"forceRemoteSettingsRefresh": true}), MANAGED, 2),
        (variable("SHELL_PREFIX", "/opt/jail"), USER, 3),
    ] {
        let project = Project::new().with(file, settings.clone());
        let decision = project.session().bash("ls");
        assert_eq!(decision.behavior, Ask, "{settings}");
        assert!(decision.reason.unwrap().contains(&format!("settings.json:{line}")));
        assert!(project.diagnostics()[0].starts_with(&format!("{line}: ")));
        Project::new().with(PROJECT, settings).session().expect(Allow, &["ls"]);
    }
}

#[test]
fn neither_a_higher_file_nor_a_lock_lifts_a_restriction() {
    let project = Project::new()
        .with(USER, variable("DISABLE_CRON", "1"))
        .with(PROJECT, variable("DISABLE_CRON", "0"))
        .with(MANAGED, json!({"allowManagedPermissionRulesOnly": true}));
    assert_eq!(project.session().decide("CronList", json!({})).behavior, Deny);
}

#[test]
fn rules_for_claude_codes_classifier_keep_the_hosts_from_approving() {
    for (rules, behavior) in [(json!(["Never deploy"]), Ask), (json!(["$defaults"]), Allow)] {
        let project = Project::new().with(USER, json!({"autoMode": {"hard_deny": rules}}));
        let classifier = Recorder::default().answering(json!([true]));
        project.session_in(Mode::Auto).serving(Service::Classify, classifier).expect(behavior, &["deploy"]);
    }
}

#[test]
fn variables_turn_off_skills_and_attachments() {
    let project = Project::new()
        .with("managed/.claude/skills/managed/SKILL.md", "")
        .with("project/.claude/commands/c.md", "See @notes.txt")
        .with("project/notes.txt", "");
    let bundled = BundledSkill { name: "bundled".into(), ..Default::default() };
    let available = || {
        let session = project.open_with(|options| options.skills.bundled = vec![bundled.clone()]).start();
        let [bundled, managed, own] = ["bundled", "managed", "c"].map(|name| session.invoke(name, Invoker::User));
        [bundled.is_ok(), managed.is_ok(), !own.unwrap().files.is_empty()]
    };
    for (name, expected) in [
        ("DISABLE_BUNDLED_SKILLS", [false, true, true]),
        ("DISABLE_POLICY_SKILLS", [true, false, true]),
        ("DISABLE_ATTACHMENTS", [true, true, false]),
    ] {
        project.write(MANAGED, variable(name, "1"));
        assert_eq!(available(), expected, "{name}");
    }
}

#[test]
fn scrubbing_reaches_the_hosts_shell() {
    let project = Project::new().with(USER, variable("SUBPROCESS_ENV_SCRUB", "true"));
    let script = project.session().env_script() + "echo \"[$ANTHROPIC_API_KEY]\"";
    let output = std::process::Command::new("sh").args(["-c", &script]).env("ANTHROPIC_API_KEY", "k").output();
    assert_eq!(output.unwrap().stdout, b"[]\n");
}
