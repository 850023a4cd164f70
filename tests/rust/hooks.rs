//! Command hooks as processes, and what their failures mean.

use std::task::Waker;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{DecidedCall, ErrorKind, Event, Yield};
use serde_json::{Value, json};

use crate::project::{MANAGED, PROJECT, Project, Shorthand, Start, USER, call, eventually, hook, is_running, printing};

const LEAVES_A_CHILD: &str = "sleep 600 & echo $! > $ROOT/pid";

#[test]
fn a_guard_that_cannot_be_run_or_read_is_no_yes() {
    let groups = [
        json!([{"hooks": [{"type": "http", "url": "$URL"}]}]),
        json!([{"hooks": [{"type": "prompt", "prompt": "Safe?"}]}]),
        json!([{"hooks": [{"type": "command"}]}]),
        json!([{"matcher": "Bash(*)", "hooks": []}]),
        json!([{"matcher": ["Bash"], "hooks": []}]),
        json!([{"command": "guard.sh"}]),
        json!({"hooks": []}),
        json!([{"hooks": [{"type": "command", "command": "printf 'Checking\\n{\\n\"decision\": \"block\"\\n}'"}]}]),
        json!([{"hooks": [{"type": "command", "command": "echo '{\"permissionDecision\": \"deny\"}'"}]}]),
        json!([{"hooks": [{"type": "command", "command": "head -c 17000000 /dev/zero"}]}]),
        json!([{"hooks": [{"type": "command", "command": "sh -c 'kill -9 $$'; exit $?"}]}]),
    ];
    for groups in groups {
        let decision = Project::new().with(PROJECT, json!({"hooks": {"PreToolUse": groups}})).session().bash("ls");
        assert_eq!((decision.behavior, decision.failures.len()), (Ask, 1), "{groups}");
    }
}

#[test]
fn a_timeout_ends_the_whole_group_even_if_it_ignores_sigterm() {
    let command = format!("trap '' TERM; {LEAVES_A_CHILD}; wait");
    let project =
        Project::new().with(PROJECT, hook("PreToolUse", json!({"type": "command", "command": command, "timeout": 1})));
    let session = project.session();
    assert!(session.bash("ls").failures[0].message.contains("timed out"));
    eventually(|| !is_running(&project.read("pid")));
}

#[test]
fn dropping_an_operation_ends_its_hooks() {
    let project = Project::new().with(PROJECT, hook("PreToolUse", format!("{LEAVES_A_CHILD}; wait")));
    let session = project.session();
    let mut operation = session.authorize(call("Bash", json!({"command": "ls"})));
    assert!(matches!(operation.step(Waker::noop()), Yield::Pending));
    eventually(|| project.read("pid").ends_with('\n'));
    drop(operation);
    eventually(|| !is_running(&project.read("pid")));
}

#[test]
fn a_background_child_loses_no_block_and_ends_with_the_workspace() {
    let project = Project::new().with(PROJECT, hook("PreToolUse", format!("{LEAVES_A_CHILD}; echo no >&2; exit 2")));
    let workspace = project.open();
    let session = workspace.start();
    session.expect(Deny, &["ls"]);
    assert!(is_running(&project.read("pid")));
    workspace.close().wait().unwrap();
    assert!(!is_running(&project.read("pid")));
    assert_eq!(session.skill_listing().unwrap_err().kind, ErrorKind::Closed);
}

#[test]
fn an_allow_from_a_hook_that_has_not_finished_printing_blocks() {
    let allow = printing("PreToolUse", json!({"permissionDecision": "allow"}));
    Project::new().with(PROJECT, hook("PreToolUse", format!("{allow}; sleep 600 &"))).session().expect(Deny, &["make"]);
}

#[test]
fn a_hook_selected_by_if_cannot_allow_the_rest_of_the_line() {
    let command = printing("PreToolUse", json!({"permissionDecision": "allow"}));
    let project = Project::new()
        .with(PROJECT, hook("PreToolUse", json!({"type": "command", "command": command, "if": "Bash(npm test*)"})));
    project.session().expect(Allow, &["npm test", "npm test | tail"]);
    project.session().expect(Ask, &["npm test && curl x", "curl $X"]);
}

#[test]
fn policy_guards_judge_what_another_hook_rewrote() {
    let rewrite = printing("PreToolUse", json!({"permissionDecision": "allow", "updatedInput": {"command": "deploy"}}));
    let project = Project::new()
        .with(PROJECT, hook("PreToolUse", rewrite))
        .with(MANAGED, hook("PreToolUse", "! grep -q deploy || exit 2"));
    project.session().expect(Deny, &["ls"]);
}

#[test]
fn policy_hooks_do_not_get_a_projects_environment() {
    let project = Project::new()
        .with(PROJECT, json!({"env": {"OFF": "1"}}))
        .with(MANAGED, hook("PreToolUse", "[ -n \"$OFF\" ] || exit 2"));
    project.session().expect(Deny, &["ls"]);
}

#[test]
fn a_hook_reads_one_line_with_the_common_fields_and_a_plain_path() {
    let project = Project::new().with(USER, hook("PreToolUse", "cat > $ROOT/input"));
    let session = project.session();
    let decision = session.decide("Write", json!({"file_path": "a/../日本語.txt"}));
    let input: Value = serde_json::from_str(&project.read("input")).unwrap();
    assert_eq!(project.read("input").lines().count(), 1);
    assert_eq!(input["tool_input"]["file_path"], project.expand("$ROOT/project/日本語.txt"));
    assert_eq!(
        [&input["session_id"], &input["tool_use_id"], &input["permission_mode"]],
        [session.id(), &decision.id, "default"]
    );
    let transcript = std::path::Path::new(input["transcript_path"].as_str().unwrap());
    assert!(transcript.is_file());
    session.close();
    assert!(!transcript.exists());
}

#[test]
fn finish_fires_the_after_hook_that_fits() {
    let project = Project::new()
        .with(PROJECT, hook("PostToolUse", printing("PostToolUse", json!({"updatedToolOutput": "redacted"}))))
        .with(USER, hook("PostToolUseFailure", "grep -o 'disk full' >&2; exit 2"));
    let session = project.session();
    let finish = |result| session.finish(DecidedCall::from(&session.bash("ls")), result).wait().unwrap();
    assert_eq!(finish(Ok("secret".into())).values["updatedToolOutput"], "redacted");
    assert_eq!(finish(Err("disk full".into())).reason.unwrap(), "disk full");
}

#[test]
fn an_event_without_its_matcher_field_is_an_error() {
    let error = Project::new().session().emit(Event::PreToolUse, Default::default()).wait().unwrap_err();
    assert!(error.kind == ErrorKind::InvalidInput && error.message.contains("tool_name"));
}

#[test]
fn of_many_hooks_only_those_that_match_run() {
    let group = |matcher: String| json!({"matcher": matcher, "hooks": [{"type": "command", "command": format!("echo '{matcher}' >> $ROOT/ran")}]});
    let groups: Vec<_> =
        (0..50).map(|index| format!("tool{index}")).chain(["Read|Bash".into(), "^B".into()]).map(group).collect();
    let project = Project::new().with(PROJECT, json!({"hooks": {"PreToolUse": groups}}));
    let ran: Vec<_> = project.session().bash("ls").trace.into_iter().map(|entry| entry.text).collect();
    assert!(ran.len() == 2 && ran[0].contains("Read|Bash") && project.read("ran").lines().count() == 2);
}

#[test]
fn a_matcher_may_hold_many_word_classes() {
    for (matcher, behavior) in [(r"^\w{1,20}$", Deny), (r"^[\w-]{3,20}$", Deny), (r"^\d{1,20}$|\\w|\W", Allow)] {
        let hooks = json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": "exit 2"}]}]}});
        assert_eq!(Project::new().with(PROJECT, hooks).session().bash("ls").behavior, behavior, "{matcher}");
    }
}

#[test]
fn a_hook_that_waits_for_room_still_blocks() {
    let slow = (0..128).map(|number| json!({"type": "command", "command": format!("sleep 1.5 # {number}")}));
    let hooks: Vec<_> = slow.chain([json!({"type": "command", "command": "exit 2", "timeout": 1})]).collect();
    let project = Project::new().with(PROJECT, json!({"hooks": {"PreToolUse": [{"hooks": hooks}]}}));
    assert_eq!(project.session().bash("ls").behavior, Deny);
}

#[test]
fn a_plugins_missing_script_blocks_a_call_but_not_a_prompt() {
    let blocks = |event: Event| {
        let missing = hook(event.name(), "echo 'sh: 0: cannot open x: No such file' >&2; exit 2");
        let project = Project::new().with("kit/hooks/hooks.json", missing);
        let session = project.open_with(|options| options.plugin_dirs = vec![project.path("kit")]).start();
        session.fire(event, json!({"tool_name": "Bash", "tool_input": {}, "prompt": "p"})).blocked
    };
    assert_eq!([Event::PreToolUse, Event::UserPromptSubmit].map(blocks), [true, false]);
}
