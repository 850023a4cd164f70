//! What each event lets its hooks do.

use agentcore::Behavior::{Ask, Deny};
use agentcore::Event::*;
use agentcore::events::{MessageDisplayInput, MessageDisplayOutput};
use agentcore::{Event, HostFunction, Mode, Outcome, Service, SessionOptions};
use serde_json::{Value, json};

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, USER, hook, printing, with_required_fields};

const BLOCKED_BY_DECISION: &[Event] = &[
    UserPromptSubmit,
    UserPromptExpansion,
    PreSkillShellCommand,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Stop,
    SubagentStop,
    TaskCreated,
    PreCompact,
    PreModelSwitch,
    Elicitation,
    ElicitationResult,
    ConfigChange,
];
const BLOCKED_BY_EXIT: &[Event] = &[TeammateIdle, TaskCompleted, WorktreeCreate, WorktreeRemove];
const UNAWAITED: &[Event] = &[Interrupt, InstructionsLoaded, DirectoryAdded];

fn fire_with(event: Event, handler: impl Into<Value>, fields: Value) -> Outcome {
    Project::new().with(PROJECT, hook(event.name(), handler)).session().fire(event, with_required_fields(event, fields))
}

fn answering(event: Event, specific: Value) -> Outcome {
    fire_with(event, printing(event.name(), specific), json!({}))
}

#[track_caller]
fn assert_exactly(expected: &[Event], command: &str, holds: impl Fn(Outcome) -> bool) {
    let found: Vec<_> = Event::ALL.iter().filter(|event| holds(fire_with(**event, command, json!({})))).collect();
    let expected: Vec<_> = Event::ALL.iter().filter(|event| expected.contains(event)).collect();
    assert_eq!(found, expected);
}

#[test]
fn every_event_runs_the_hooks_that_its_matcher_picks() {
    assert_eq!(Event::ALL.len(), 35);
    for &event in Event::ALL {
        let group = |name: &str| json!({"matcher": name, "hooks": [{"type": "command", "command": format!("cat > $ROOT/{name}")}]});
        let project =
            Project::new().with(PROJECT, json!({"hooks": {event.name(): [group("claude-a"), group("other")]}}));
        let workspace = project.open();
        workspace
            .session(SessionOptions::default())
            .unwrap()
            .fire(event, with_required_fields(event, json!({event.matcher_field().unwrap_or("own"): "claude-a"})));
        crate::project::eventually(|| project.read("claude-a").ends_with('\n'));
        workspace.close().wait().unwrap();
        assert_eq!(serde_json::from_str::<Value>(&project.read("claude-a")).unwrap()["hook_event_name"], event.name());
        assert_eq!(project.path("other").exists(), event.matcher_field().is_none(), "{event}");
    }
}

#[test]
fn exit_2_blocks_only_what_can_be_blocked() {
    assert_exactly(&[BLOCKED_BY_DECISION, BLOCKED_BY_EXIT].concat(), "echo no >&2; exit 2", |outcome| outcome.blocked);
}

#[test]
fn a_top_level_decision_blocks_fewer() {
    let command = r#"echo '{"decision": "block", "reason": "no"}'"#;
    assert_exactly(&[BLOCKED_BY_DECISION, &[PermissionRequest]].concat(), command, |outcome| {
        outcome.reason.as_deref() == Some("no")
    });
}

#[test]
fn plain_output_is_context_on_five() {
    let events = [SessionStart, UserPromptSubmit, UserPromptExpansion, PreCompact, PostModelSwitch];
    assert_exactly(&events, "echo hello", |outcome| outcome.context == ["hello"]);
}

#[test]
fn continue_and_system_message_count_where_there_is_a_turn_to_affect() {
    let both = [
        SessionStart,
        UserPromptSubmit,
        UserPromptExpansion,
        PreSkillShellCommand,
        PreToolUse,
        PermissionRequest,
        PermissionDenied,
        PostToolUse,
        PostToolUseFailure,
        PostToolBatch,
        Stop,
        SubagentStart,
        SubagentStop,
        TeammateIdle,
        TaskCompleted,
        PreModelSwitch,
        PostModelSwitch,
    ];
    let command = r#"echo '{"continue": false, "systemMessage": "hi"}'"#;
    assert_exactly(&both, command, |outcome| outcome.stopped);
    assert_exactly(&[&both[..], &[TaskCreated, CwdChanged, FileChanged]].concat(), command, |outcome| {
        outcome.messages == ["hi"]
    });
}

#[test]
fn each_event_gives_its_own_values_and_no_others() {
    let all = json!({
        "initialUserMessage": "go", "sessionTitle": "t", "watchPaths": ["/w"], "suppressOriginalPrompt": true, "retry": true,
        "updatedMCPToolOutput": [1], "classifierContext": "c", "action": "accept", "content": {"a": 1}, "displayContent": "d", "worktreePath": "/tree",
    });
    for (event, keys) in [
        (SessionStart, "initialUserMessage sessionTitle watchPaths"),
        (UserPromptSubmit, "sessionTitle suppressOriginalPrompt"),
        (UserPromptExpansion, "suppressOriginalPrompt"),
        (PermissionDenied, "retry"),
        (PostToolUse, "classifierContext updatedToolOutput"),
        (Elicitation, "action content"),
        (ElicitationResult, "action content"),
        (CwdChanged, "watchPaths"),
        (FileChanged, "watchPaths"),
        (WorktreeCreate, "worktreePath"),
        (MessageDisplay, "displayContent"),
        (Notification, ""),
    ] {
        let mut found: Vec<_> = answering(event, all.clone()).values.keys().cloned().collect();
        found.sort();
        assert_eq!(found.join(" "), keys, "{event}");
    }
    assert!(answering(SessionStart, json!({"watchPaths": "/w"})).failures[0].message.contains("watchPaths"));
    let title = printing("SessionStart", json!({"sessionTitle": "t"}));
    assert!(fire_with(SessionStart, title, json!({"source": "compact"})).values.is_empty());
}

#[test]
fn events_have_rust_types() {
    let command =
        format!("grep -q '\"final\":true' && {}", printing("MessageDisplay", json!({"displayContent": "***"})));
    let project = Project::new().with(PROJECT, hook("MessageDisplay", command));
    let outcome =
        project.session().emit_typed(&MessageDisplayInput { r#final: true, ..Default::default() }).wait().unwrap();
    let output: MessageDisplayOutput = agentcore::from_json("values", outcome.values.into()).unwrap();
    assert_eq!(output.display_content.unwrap(), "***");
}

#[test]
fn nobody_waits_for_three_events_and_their_words_come_as_notices() {
    for &event in UNAWAITED {
        let command =
            r#"until [ -e $ROOT/go ]; do sleep 0.01; done; echo '{"systemMessage": "added"}'; echo oops >&2; exit 2"#;
        let project = Project::new().with(PROJECT, hook(event.name(), command));
        let session = project.session();
        assert_eq!(
            session.fire(event, json!({"source": "slash_command", "load_reason": "include"})),
            Outcome::default()
        );
        project.write("go", "");
        let notice = &session.news()[0];
        assert_eq!(notice.context.concat().contains("added"), event == DirectoryAdded);
        assert!([&notice.context[..], &notice.messages].concat().concat().contains("oops"));
    }
}

#[test]
fn the_most_refusing_answer_to_an_elicitation_wins_and_needs_exit_0() {
    let answer = |action: &str| hook("Elicitation", printing("Elicitation", json!({"action": action})));
    let project = Project::new().with(MANAGED, answer("accept")).with(USER, answer("cancel"));
    let action = || project.session().fire(Elicitation, json!({"mcp_server_name": "s"})).values["action"].clone();
    assert_eq!(action(), "cancel");
    project.write(LOCAL, answer("decline"));
    assert_eq!(action(), "decline");
    let failing = format!("{}; exit 1", printing("Elicitation", json!({"action": "accept"})));
    assert!(fire_with(Elicitation, failing, json!({})).values.is_empty());
}

#[test]
fn a_model_switch_matches_the_canonical_name_and_a_timeout_blocks_it() {
    let group = json!({"matcher": "claude-opus-5", "hooks": [{"type": "command", "command": "exit 2"}]});
    let project = Project::new().with(PROJECT, json!({"hooks": {"PreModelSwitch": [group]}}));
    let blocks = |model| project.session().fire(PreModelSwitch, json!({"to_model": model})).blocked;
    assert_eq!(
        ["us.anthropic.claude-opus-5-20260101-v1:0", "claude-opus-5[1m]", "house-model", "claude-haiku-5"].map(blocks),
        [true, true, true, false]
    );
    assert!(
        fire_with(PreModelSwitch, json!({"type": "command", "command": "sleep 600", "timeout": 0.05}), json!({}))
            .blocked
    );
    assert_eq!(answering(PreModelSwitch, json!({"permissionDecision": "ask"})).permission, Some(Ask));
}

#[test]
fn a_worktree_needs_a_plain_path() {
    let create = |command: &str| {
        let project = Project::new().with(PROJECT, hook("WorktreeCreate", command)).link("project/out", "home");
        let outcome = project.session().fire(WorktreeCreate, json!({"name": "n"}));
        assert_eq!(outcome.blocked, outcome.values.is_empty());
        Some(outcome.values.get("worktreePath")?.as_str()?.replace(project.root.to_str()?, ""))
    };
    assert_eq!(create(r"printf 'Making\n\033[32m../trees/n\033[0m\n\n'").unwrap(), "/trees/n");
    for command in ["true", "echo $ROOT/a/../b", "echo out/n", "echo n; exit 1"] {
        assert_eq!(create(command), None, "{command}");
    }
    assert_eq!(Project::new().session().fire(WorktreeCreate, json!({"name": "n"})), Outcome::default());
    assert_eq!(
        [".", "gone"].map(|path| fire_with(WorktreeRemove, "exit 1", json!({"worktree_path": path})).blocked),
        [true, false]
    );
}

#[test]
fn a_terminal_sequence_may_only_ring_title_or_notify() {
    let kept = |sequence: &str| {
        let command = format!("printf %s '{}'", json!({"terminalSequence": sequence}));
        fire_with(Notification, command, json!({})).values.get("terminalSequence").is_some_and(|own| own == sequence)
    };
    assert!(kept("\u{7}\u{1b}]9;done\u{7}\u{1b}]0;title\u{1b}\\"));
    assert!(!["\u{1b}]52;c;eA==\u{7}", "\u{1b}]0;a\u{7}\u{1b}[2J", "\u{1b}]0;a", "text"].into_iter().any(kept));
}

#[test]
fn long_context_goes_whole_to_a_file_that_the_model_may_read() {
    let project = Project::new().with(PROJECT, hook("UserPromptSubmit", "yes 日 | head -n 10001 | tr -d '\\n'"));
    let session = project.session();
    let context = session.fire(UserPromptSubmit, json!({"prompt": "p"})).context.concat();
    let (notice, preview) = context.split_once(". It starts:\n").unwrap();
    let file = notice.rsplit(' ').next().unwrap();
    assert_eq!([preview, &std::fs::read_to_string(file).unwrap()], ["日".repeat(2000), "日".repeat(10_001)]);
    assert_eq!([session.file("Read", file), session.file("Write", file)], [agentcore::Behavior::Allow, Ask]);
    session.close();
    assert!(!std::path::Path::new(file).exists());
    assert_eq!(fire_with(PreCompact, "yes 日 | head -n 10001 | tr -d '\\n'", json!({})).context, ["日".repeat(10_000)]);
    let units = answering(PostToolUse, json!({"classifierContext": "😀".repeat(1001)}));
    assert_eq!(units.values["classifierContext"], "😀".repeat(1000));
}

#[test]
fn stop_hooks_may_continue_a_turn_eight_times_between_tool_calls() {
    let project = Project::new().with(PROJECT, hook("Stop", "grep -o '\"stop_hook_active\":[a-z]*' >&2; exit 2"));
    let session = project.session();
    let continuations =
        |session: &agentcore::Session| (0..20).take_while(|_| session.fire(Stop, json!({})).blocked).count();
    assert!(session.fire(Stop, json!({})).reason.unwrap().ends_with("false"));
    assert!(session.fire(Stop, json!({"stop_hook_active": false})).reason.unwrap().ends_with("true"));
    assert_eq!(continuations(&project.session_with(json!({"state": session.save().unwrap()}))), 6);
    session.bash("ls");
    assert_eq!(continuations(&session), 8);
    session.fire(Stop, json!({}));
    session.fire(UserPromptSubmit, json!({"prompt": "p"}));
    assert!(session.fire(Stop, json!({})).reason.unwrap().ends_with("false"));

    let capped = project.session_with(json!({"max_continuations": 3}));
    assert_eq!((0..20).take_while(|_| (capped.bash("ls"), capped.fire(Stop, json!({})).blocked).1).count(), 3);
    project.write(USER, json!({"env": {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "0"}}));
    assert_eq!(continuations(&project.session()), 20);
}

#[test]
fn context_continues_a_turn_too_and_each_agent_has_its_own_count() {
    let project = Project::new()
        .with(PROJECT, hook("SubagentStop", printing("SubagentStop", json!({"additionalContext": "more"}))));
    let session = project.session();
    let stop = |id| session.fire(SubagentStop, json!({"agent_type": "t", "agent_id": id}));
    assert!((0..8).all(|_| stop("a").blocked && stop("b").context == ["more"]));
    let last = stop("a");
    assert!(!last.blocked && last.context.is_empty() && last.messages[0].contains("8 times"));
}

#[test]
fn retry_counts_only_after_the_classifiers_refusal() {
    let project = Project::with_rules(json!({"deny": ["Bash(id)"]}))
        .with(USER, hook("PermissionDenied", printing("PermissionDenied", json!({"retry": true}))));
    let session = project.session_in(Mode::Auto).serving(Service::Classify, HostFunction::approver(|_| false));
    assert_eq!(
        ["make", "id"].map(|command| session.bash(command)).map(|decision| (decision.behavior, decision.context.len())),
        [(Deny, 1), (Deny, 0)]
    );
}

#[test]
fn after_a_change_of_directory_hooks_and_calls_start_there() {
    let project = Project::new()
        .with(PROJECT, hook("UserPromptSubmit", "pwd; echo $CLAUDE_PROJECT_DIR"))
        .with("project/sub/x", "");
    let session = project.session();
    session.fire(CwdChanged, json!({"old_cwd": project.path("project"), "new_cwd": project.path("project/sub")}));
    assert_eq!(
        session.fire(UserPromptSubmit, json!({"prompt": "p"})).context,
        [project.expand("$ROOT/project/sub\n$ROOT/project")]
    );
    assert_eq!(session.bash("ls").cwd, project.expand("$ROOT/project/sub"));
}
