//! Deny rules and guards that are mistyped as people really mistype them.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{CallbackOptions, Event, HostFunction, Mode, ReasonKind};
use serde_json::{Value, json};

use crate::project::{PROJECT, Project, Shorthand};

fn call(tool: &str, text: &str) -> Value {
    json!({if tool == "Bash" { "command" } else { "file_path" }: text})
}

#[test]
fn a_mistyped_rule_is_reported_and_asks_about_what_it_meant_and_nothing_else() {
    let push = ("Bash", "git push origin", "git pull");
    let env = ("Read", ".env", "a.txt");
    for (rule, (tool, meant, other)) in [
        ("Bash(git  push *)", push),
        ("Bash(\"git push *\")", push),
        ("Bash(git push.*)", push),
        ("Bash(git push .*)", push),
        ("Bash(^git\\s+push)", push),
        ("Bash(git push|git reset)", push),
        ("Bash(git reset:*, git push:*)", push),
        ("Bash(git (push|reset) *)", push),
        ("Bash(git {push,reset} *)", push),
        ("Bash(git push: *)", push),
        ("Read(\".env\")", env),
        ("Read(.env,.env.local)", env),
        ("Read(.*\\.env$)", env),
        ("Read(.env:*)", env),
        ("Read($CLAUDE_PROJECT_DIR/.env)", env),
        ("Read($ROOT/project/.env)", env),
        ("Read(secrets\\*)", ("Read", "secrets/k.pem", "k.pem")),
        ("Read(**/*.{pem,key})", ("Read", "secrets/k.pem", "k.txt")),
        ("Read($HOME/.ssh/**)", ("Bash", "cat ~/.ssh/id", "cat ~/a")),
        ("Read(/etc/**)", ("Read", "/etc/passwd", "a")),
    ] {
        let project = Project::with_rules(json!({"deny": [rule]}));
        let session = project.session_in(Mode::BypassPermissions);
        let decision = session.decide(tool, call(tool, meant));
        assert_eq!((decision.behavior, decision.reasons[0].kind), (Ask, ReasonKind::BrokenRule), "{rule}");
        assert_eq!(session.decide(tool, call(tool, other)).behavior, Allow, "{rule}");
        assert_eq!(project.diagnostics().len(), 1, "{rule}");
    }
}

#[test]
fn a_mistyped_name_makes_its_tool_ask() {
    for (rule, tool) in
        [("webSearch", "WebSearch"), ("mcp__git__.*", "mcp__git__push"), ("mcp_git_push", "mcp__git__push")]
    {
        let session = Project::with_rules(json!({"deny": [rule]})).session_in(Mode::BypassPermissions);
        assert_eq!(
            [tool, "mcp__web__get"].map(|tool| session.decide(tool, json!({})).behavior),
            [Ask, Allow],
            "{rule}"
        );
    }
}

#[test]
fn a_rule_that_only_looks_odd_is_taken_as_written() {
    let deny = [
        "Bash(rm -rf .*)",
        "Bash(curl * | sh)",
        "Bash(wget *|bash)",
        "Bash(cat .env.*)",
        r"Read(app/\[id\]/**)",
        r"Read(a\ b)",
    ];
    let project = Project::with_rules(json!({"allow": ["Bash"], "deny": deny}));
    assert_eq!(project.diagnostics(), [""; 0]);
    project.session().expect(Allow, &["rm -rf build", "curl a", "sh x.sh", "cat .envoy"]);
}

#[test]
fn a_rule_matches_a_command_however_its_accents_are_encoded() {
    for rule in ["Bash(cat caf\u{e9})", "Bash(cat cafe\u{301})"] {
        Project::with_rules(json!({"deny": [rule]})).session().expect(Deny, &["cat caf\u{e9}", "cat cafe\u{301}"]);
    }
}

#[test]
fn a_guard_with_a_mistyped_matcher_asks_about_what_it_meant() {
    for (matcher, asks_about_all) in [
        ("bash", true),
        ("Read|bash", true),
        ("^(bash)$", true),
        ("Bash Read", true),
        ("Bash(git *)", false),
        ("git push", false),
    ] {
        let expected = [Ask, if asks_about_all { Ask } else { Allow }];
        let guard = json!({"matcher": matcher, "hooks": [{"type": "command", "command": "exit 2"}]});
        let project = Project::new().with(PROJECT, json!({"hooks": {"PreToolUse": [guard]}}));
        let session = project.session_in(Mode::BypassPermissions);
        assert_eq!(["git push", "make"].map(|line| session.bash(line).behavior), expected, "{matcher}");
        assert_eq!(session.file("Write", "a"), Allow, "{matcher}");
        assert!(!project.diagnostics().is_empty(), "{matcher}");

        let session = Project::new().session_in(Mode::BypassPermissions);
        session
            .on(Event::PreToolUse, HostFunction::new(|_| Ok(Value::Null)), &CallbackOptions::matching(matcher))
            .unwrap();
        assert_eq!(["git push", "make"].map(|line| session.bash(line).behavior), expected, "{matcher}");
    }
}

#[test]
fn a_restriction_that_works_as_written_makes_nothing_else_ask() {
    let project = Project::with_rules(json!({"deny": ["Bash(git add .*)", "Bash(sudo rm -rf .*)"]}));
    let session = project.session_in(Mode::BypassPermissions);
    session.expect(Allow, &["git add src", "sudo rm -rf build"]);
    for matcher in ["Task.+", "Task(Create|Update)"] {
        session
            .on(Event::PreToolUse, HostFunction::new(|_| Ok(Value::Null)), &CallbackOptions::matching(matcher))
            .unwrap();
    }
    assert_eq!(session.decide("Agent", json!({"prompt": "x"})).behavior, Allow);
}
