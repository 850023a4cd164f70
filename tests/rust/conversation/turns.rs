//! The order of a turn.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use agentcore::Event::*;
use agentcore::StepStatus::{Continue, Done};
use agentcore::{ErrorKind, HostFunction, ToolDefinition};
use serde_json::{Value, json};

use super::*;
use crate::project::{PROJECT, Project, Shorthand, hook, printing};

#[test]
fn a_turn_fires_its_events_in_order() {
    let project = Project::with_rules(json!({"allow": ["Bash(make)"], "deny": ["Bash(rm *)"]}));
    let session = project.session();
    let (ran, seen) = (add_bash(&session), watch(&session, agentcore::Event::ALL));
    assert_eq!(
        prompt(&session, "Build it.").history,
        [json!({"role": "user", "content": [{"type": "text", "text": "Build it."}]}).as_object().unwrap().clone()]
    );
    let step = answer(&session, running(&["make", "rm a"]));
    assert_eq!((step.status, errors(&step), step.calls.len()), (Continue, vec![false, true], 2));
    assert_eq!(json!(step.history[0]), running(&["make", "rm a"]));
    let step = answer(&session, "Built.");
    assert_eq!((step.status, &*step.text, step.history.len()), (Done, "Built.", 1));
    session.close();
    let expected = "SessionStart UserPromptSubmit PreToolUse PostToolUse PreToolUse PermissionDenied PostToolBatch MessageDisplay Stop SessionEnd";
    assert_eq!((names(&seen).join(" "), commands(&ran)), (expected.into(), vec!["make".into()]));
    let batch = &seen.calls()[6]["tool_calls"];
    assert_eq!(
        batch[0],
        json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c0", "tool_response": "ran"})
    );
    assert_eq!(batch[1]["tool_use_id"], "c1");
}

#[test]
fn the_opening_never_changes_and_its_context_reaches_the_model() {
    let project = Project::new()
        .with(PROJECT, hook("SessionStart", "echo x >> $ROOT/starts; echo 'On branch main.'"))
        .with("project/.claude/skills/ship/SKILL.md", "---\ndescription: Ships it\n---\nShip.");
    let session = project.session();
    let start = session.start(None).wait().unwrap();
    assert!(start.system.contains("ship: Ships it") && start.tools[0]["name"] == "Skill", "{start:?}");
    let late = ToolDefinition { name: "late".into(), ..Default::default() };
    assert!(session.add_tool(late, HostFunction::new(|_| Ok(Value::Null))).is_err());
    project.write("project/.claude/commands/new.md", "New.");
    assert_eq!(session.start(None).wait().unwrap(), start);
    assert!(sent(&prompt(&session, "Go.")).contains("On branch main."));
    assert!(!sent(&prompt(&session, "Again.")).contains("On branch main."));
    assert_eq!(project.read("starts"), "x\n");
}

#[test]
fn a_blocked_prompt_adds_nothing() {
    let session = Project::new().with(PROJECT, hook("UserPromptSubmit", "echo 'No secrets.' >&2; exit 2"));
    let step = prompt(&session.session(), "my key is 1");
    assert_eq!((step.status, step.history.len()), (Done, 0));
    assert!(step.messages[0].contains("No secrets."));
}

#[test]
fn a_typed_skill_keeps_its_restrictions_until_the_next_prompt() {
    let project = Project::new().with("project/notes.txt", "Zebras sleep standing.").with(
        "project/.claude/skills/review/SKILL.md",
        "---\ndescription: d\ndisallowed-tools: Bash\nmodel: opus\n---\nReview $ARGUMENTS with @notes.txt",
    );
    let session = project.session();
    let ran = add_bash(&session);
    let step = prompt(&session, "/review a.py");
    assert!(sent(&step).contains("Review a.py") && sent(&step).contains("sleep standing"), "{step:?}");
    assert_eq!(step.model.as_deref(), Some("opus"));
    assert_eq!(errors(&answer(&session, running(&["ls"]))), [true]);
    prompt(&session, "Now list.");
    assert_eq!((errors(&answer(&session, running(&["ls"]))), commands(&ran).len()), (vec![false], 1));
}

#[test]
fn a_path_starts_a_prompt_and_an_unknown_command_does_not() {
    let project = Project::new();
    let session = project.session();
    for text in ["/srv/app/main.py is broken", "/tmp is full", "/ is full"] {
        assert!(sent(&prompt(&session, text)).contains(text));
    }
    let step = prompt(&session, "/reviwe a.py");
    assert!(step.status == Done && step.history.is_empty() && step.messages[0].contains("reviwe"));
}

#[test]
fn a_mentioned_file_passes_the_rules() {
    let project = Project::with_rules(json!({"deny": ["Read(.env)"]}))
        .with("project/a b.txt", "plain")
        .with("project/.env", "hunter2");
    let project = project.with("home/diary", "private");
    let step = prompt(&project.session(), "See @\"a b.txt\", @.env, @~/diary and me@example.com");
    assert!(sent(&step).contains("plain") && !sent(&step).contains("hunter2") && !sent(&step).contains("private"));
    assert_eq!(step.messages.len(), 2, "{:?}", step.messages);
}

#[test]
fn a_stop_hook_sees_the_calls_in_the_transcript() {
    let wait =
        r#"grep -q '"command":"make test"' "$(jq -r .transcript_path)" || { echo 'Run the tests.' >&2; exit 2; }"#;
    let project = Project::new().with(PROJECT, hook("Stop", wait));
    let session = project.session_with(json!({"mode": "bypassPermissions"}));
    add_bash(&session);
    prompt(&session, "Fix it.");
    let step = answer(&session, "Fixed.");
    assert!(step.status == Continue && step.history.len() == 2 && sent(&step).contains("Run the tests."));
    answer(&session, running(&["make test"]));
    assert_eq!(answer(&session, "Tested.").status, Done);
}

#[test]
fn a_hook_that_stops_the_agent_leaves_a_result_for_each_call() {
    let project = Project::new();
    let session = project.session();
    let ran = add_bash(&session);
    on(&session, PostToolUse, HostFunction::new(|_| Ok(json!({"continue": false, "stopReason": "Out of budget."}))));
    let step = answer(&session, running(&["cd .", "ls"]));
    assert_eq!((step.status, errors(&step), commands(&ran).len()), (Done, vec![false, true], 1));
    assert_eq!(step.messages, ["Out of budget."]);
}

#[test]
fn bad_input_is_an_error_result_that_no_tool_hook_sees() {
    let project = Project::new();
    let session = project.session();
    let (ran, seen) = (add_bash(&session), watch(&session, &[PreToolUse, PostToolBatch]));
    let step = answer(
        &session,
        calling([("Bash", json!({})), ("Bash", json!({"command": 1})), ("Bash", json!("ls")), ("Nope", json!({}))]),
    );
    assert_eq!((step.status, errors(&step)), (Continue, vec![true; 4]));
    assert!(results(&step)[0].1.contains("\"command\""));
    assert_eq!(step.history[0]["content"][2]["input"], json!({}));
    assert_eq!((names(&seen), commands(&ran).len()), (vec!["PostToolBatch".into()], 0));
}

#[test]
fn only_neighbouring_read_only_calls_overlap() {
    let project = Project::with_rules(json!({"allow": ["Bash"]}));
    let (session, log) = (project.session(), Arc::new(Mutex::new(Vec::new())));
    let (own, (sender, meeting)) = (log.clone(), futures::channel::oneshot::channel::<()>());
    let (sender, meeting) = (Mutex::new(Some(sender)), futures::FutureExt::shared(meeting));
    let run = HostFunction::asynchronous(move |input| {
        let command = json!(input)["command"].as_str().unwrap().to_owned();
        own.lock().unwrap().push(format!("+{command}"));
        // The first call ends only once the second has started.
        sender.lock().unwrap().take_if(|_| command == "pwd").map(|sender| sender.send(()));
        let (log, meeting) = (own.clone(), meeting.clone());
        async move {
            meeting.await.unwrap();
            log.lock().unwrap().push(format!("-{command}"));
            Ok(command.into())
        }
    });
    session.add_tool(ToolDefinition { name: "Bash".into(), ..Default::default() }, run).unwrap();
    let step = answer(&session, running(&["ls", "pwd", "make", "ls"]));
    assert_eq!(Vec::from_iter(results(&step).into_iter().map(|result| result.1)), ["ls", "pwd", "make", "ls"]);
    let log = log.lock().unwrap();
    assert_eq!(
        (&log[..2], &log[4..]),
        (&["+ls", "+pwd"].map(String::from)[..], &["+make", "-make", "+ls", "-ls"].map(String::from)[..])
    );
}

/// Cancels an answer while its second call runs, and returns how many calls have started.
fn cancel_second_call(session: &Session) -> Arc<AtomicUsize> {
    let started = Arc::new(AtomicUsize::new(0));
    let count = started.clone();
    let run = HostFunction::asynchronous(move |_| {
        let hangs = count.fetch_add(1, Ordering::Relaxed) == 1;
        async move { if hangs { std::future::pending().await } else { Ok(Value::from("ran")) } }
    });
    session.add_tool(ToolDefinition { name: "Bash".into(), ..Default::default() }, run).unwrap();
    prompt(session, "Go.");
    assert!(session.answer(running(&["a", "b", "c"])).wait_unless(|| started.load(Ordering::Relaxed) == 2).is_none());
    started
}

#[test]
fn the_prompt_after_a_cancelled_answer_completes_the_history() {
    let project = Project::with_rules(json!({"allow": ["Bash"]}));
    let session = project.session();
    cancel_second_call(&session);
    let step = prompt(&session, "Never mind.");
    assert_eq!((json!(step.history[0]), errors(&step)), (running(&["a", "b", "c"]), vec![false, true, true]));
    assert!(results(&step)[1].1.contains("interrupted") && results(&step)[2].1.contains("not run"));
}

#[test]
fn a_cancelled_answer_that_is_given_again_runs_no_call_twice() {
    let project = Project::with_rules(json!({"allow": ["Bash"]}));
    let session = project.session();
    let started = cancel_second_call(&session);
    assert_eq!(errors(&answer(&session, running(&["a", "b", "c"]))), [false, true, false]);
    assert_eq!(started.load(Ordering::Relaxed), 3);
}

#[test]
fn compaction_brings_back_skills_and_context() {
    let project = Project::new()
        .with(PROJECT, hook("SessionStart", printing("SessionStart", json!({"additionalContext": "Use tabs."}))))
        .with("project/.claude/commands/plan.md", "Plan with care.");
    let session = project.session();
    prompt(&session, "/plan");
    let seen = watch(&session, &[PreCompact, PostCompact, SessionStart]);
    assert!(!session.before_compact(None, None).wait().unwrap().blocked);
    let step = session.after_compact("We planned.", None).wait().unwrap();
    assert!(["We planned.", "Plan with care.", "Use tabs."].iter().all(|text| sent(&step).contains(text)), "{step:?}");
    assert_eq!(
        (names(&seen).join(" "), &seen.calls()[2]["source"]),
        ("PreCompact PostCompact SessionStart".into(), &json!("compact"))
    );
}

#[test]
fn session_end_fires_once_and_only_for_a_conversation_that_is_over() {
    let project = Project::new().with(PROJECT, hook("SessionEnd", "jq -r .reason >> $ROOT/ends"));
    project.session().close();
    let saved = project.session();
    prompt(&saved, "Go.");
    saved.save().unwrap();
    saved.close();
    let ended = project.session();
    prompt(&ended, "Go.");
    ended.end(Some("logout".into())).wait().unwrap();
    assert_eq!(ended.prompt("More.").wait().unwrap_err().kind, ErrorKind::Closed);
    assert!(ended.bash("ls").reason.is_none());
    ended.close();
    assert_eq!(project.read("ends"), "logout\n");
}

#[test]
fn a_reply_that_is_given_twice_runs_once() {
    let project = Project::new();
    let (session, mut reply) = (project.session(), running(&["ls"]));
    let ran = add_bash(&session);
    prompt(&session, "Go.");
    reply["id"] = "msg_1".into();
    assert_eq!(answer(&session, reply.clone()).history, answer(&session, reply).history);
    assert_eq!(commands(&ran), ["ls"]);
}

#[test]
fn a_skills_file_is_a_read_call_too() {
    let project =
        Project::new().with("project/key.txt", "hunter2").with("project/.claude/commands/see.md", "See $ARGUMENTS");
    let session = project.session();
    on(&session, PreToolUse, HostFunction::new(|_| Ok(agentcore::deny("Not that file."))));
    let step = prompt(&session, "/see @key.txt");
    assert!(!sent(&step).contains("hunter2") && step.messages[0].contains("Not that file."), "{step:?}");
}
