//! What must hold for any rules, any call and any hook. Seeded, so that a failure repeats.

use agentcore::{
    Behavior, CallbackOptions, Event, HostFunction, Mode, Session, SessionOptions, Workspace, WorkspaceOptions,
};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::differential::Generator;
use crate::project::{Project, Shorthand};

const RULES: &[&str] = &[
    "Bash",
    "Bash(ok *)",
    "Bash(ok)",
    "Bash(bad:*)",
    "Bash(tool *)",
    "Bash(tool bad *)",
    "Bash(* x)",
    "Bash(cat *)",
    "Bash(ok",
    "Read",
    "Edit",
    "Write",
    "Read(secret)",
    "Read(/sub/**)",
    "Read(~/**)",
    "Read(//**)",
    "Edit(**)",
    "Edit(*.txt)",
    "Write(locked)",
    "WebFetch",
    "WebFetch(domain:a.test)",
    "WebFetch(domain:*.test)",
    "mcp__a",
    "mcp__a__*",
    "mcp__a__b",
    "*",
    "Agent(Plan)",
    "Skill(x *)",
    "Grep",
];
const MODES: &[Mode] = &[Mode::Default, Mode::AcceptEdits, Mode::Plan, Mode::DontAsk, Mode::BypassPermissions];

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn rules(rng: &mut Rng) -> Value {
    let mut some = |most: usize| (0..rng.usize(..=most)).map(|_| pick(rng, RULES)).collect::<Vec<_>>();
    json!({"allow": some(12), "ask": some(1), "deny": some(2)})
}

fn any_call(rng: &mut Rng) -> (&'static str, Value) {
    let path = pick(rng, &["secret", "sub/a.txt", "../home/x", ".git/config", "locked", "/etc/hosts"]);
    match rng.usize(..8) {
        0 => (pick(rng, &["Read", "Write", "Edit"]), json!({"file_path": path})),
        1 => ("Grep", json!({"path": path})),
        2 => ("WebFetch", json!({"url": pick(rng, &["https://a.test", "https://b.a.test", "x"])})),
        3 => (pick(rng, &["mcp__a__b", "mcp__c__b", "Agent", "Skill"]), json!({"subagent_type": "Plan", "skill": "x"})),
        _ => ("Bash", json!({"command": Generator::new(rng.u64(..)).line()})),
    }
}

fn session(project: &Project, permissions: &Value, mode: Mode) -> Session {
    let settings = serde_json::from_value(json!({"permissions": permissions})).ok();
    let workspace = Workspace::open(WorkspaceOptions { settings, ..project.options() }).unwrap();
    workspace.session(SessionOptions { mode: Some(mode), ..Default::default() }).unwrap()
}

#[test]
fn adding_a_deny_or_ask_rule_never_loosens_a_decision() {
    let (project, mut rng, mut tightened) = (Project::new().with("project/secret", ""), Rng::with_seed(1), 0);
    for _ in 0..300 {
        let (before, mode) = (rules(&mut rng), pick(&mut rng, MODES));
        let mut after = before.clone();
        let list = after[pick(&mut rng, &["ask", "deny"])].as_array_mut().unwrap();
        list.insert(rng.usize(..=list.len()), pick(&mut rng, RULES).into());
        let sessions = [&before, &after].map(|rules| session(&project, rules, mode));
        for (tool, input) in (0..20).map(|_| any_call(&mut rng)) {
            let [old, new] = sessions.each_ref().map(|session| session.decide(tool, input.clone()).behavior);
            assert!(new >= old, "{tool} {input} in {mode}: {old} under {before}, {new} under {after}");
            tightened += usize::from(new > old);
        }
    }
    assert!(tightened > 100);
}

fn any_output(rng: &mut Rng, event: Event, rewrite: &Value) -> Value {
    let input = pick(rng, &[&Value::Null, rewrite]);
    let behavior = pick(rng, &["allow", "allow", "ask", "defer", "maybe"]);
    let grant =
        json!([{"type": "addRules", "behavior": "allow", "destination": "session", "rules": [{"toolName": "Bash"}]}]);
    let approval = json!({"behavior": behavior, "updatedInput": input, "updatedPermissions": grant});
    let specific =
        json!({"hookEventName": event, "permissionDecision": behavior, "updatedInput": input, "decision": approval});
    pick(
        rng,
        &[approval, json!({"hookSpecificOutput": specific}), json!({"decision": "approve"}), json!(true), Value::Null],
    )
}

#[test]
fn no_hook_output_beats_a_deny_rule() {
    let (project, mut rng, mut denied) = (Project::new(), Rng::with_seed(2), 0);
    for _ in 0..1500 {
        let (rules, mode) = (rules(&mut rng), pick(&mut rng, MODES));
        let ((tool, input), (_, rewrite)) = (any_call(&mut rng), any_call(&mut rng));
        let hooked = session(&project, &rules, mode);
        for event in [Event::PreToolUse, Event::PreToolUse, Event::PermissionRequest] {
            let output = any_output(&mut rng, event, &rewrite);
            hooked.on(event, HostFunction::new(move |_| Ok(output.clone())), &CallbackOptions::default()).unwrap();
        }
        let decision = hooked.decide(tool, input);
        let only_denies = session(&project, &json!({"deny": rules["deny"]}), Mode::Default);
        if only_denies.decide(tool, decision.input.clone().into()).behavior == Behavior::Deny {
            assert_eq!(decision.behavior, Behavior::Deny, "{decision:?} under {rules}");
            denied += 1;
        }
    }
    assert!(denied > 50);
}
