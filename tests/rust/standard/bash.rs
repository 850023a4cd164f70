//! Bash, with real processes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use agentcore::{Event, HostFunction};
use serde_json::{Value, json};

use super::Agent;
use crate::project::*;

fn response(stdout: &str, more: Value) -> Value {
    let mut all =
        json!({"stdout": stdout, "stderr": "", "interrupted": false, "isImage": false, "noOutputExpected": false});
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    all
}

/// Starts a grandchild that never ends by itself, and writes its id to `pid`.
const HANG: &str = "sleep 1000 & echo $! > pid.new; mv pid.new pid; wait";

fn started_pid(agent: &Agent) -> String {
    eventually(|| agent.project.path("project/pid").exists());
    agent.project.read("project/pid")
}

fn without_background() -> Project {
    Project::new().with(USER, json!({"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}}))
}

#[test]
fn hooks_get_the_known_shapes() {
    let agent = Agent::new(Project::new().with("project/a.txt", "a"));
    let both = json!({"command": "echo out; echo err >&2", "timeout": 5000, "description": "Say it"});
    agent.expect_response("Bash", both, response("out\nerr", json!({})));
    agent.expect_response("Bash", json!({"command": "true"}), response("", json!({})));
    let no_match = json!({"returnCodeInterpretation": "No matches found", "exitMeaning": "no_match"});
    agent.expect_response("Bash", json!({"command": "grep zz a.txt"}), response("", no_match));
    let reset = json!({"stderr": "\nShell cwd was reset to $ROOT/project", "noOutputExpected": true});
    agent.expect_response("Bash", json!({"command": "cd ../home"}), response("", reset));
    assert_eq!(agent.error("Bash", json!({"command": "echo out; echo err >&2; exit 3"})), "Exit code 3\nout\nerr");
    assert_eq!(agent.after.calls().pop().unwrap()["error"], "Exit code 3\nout\nerr");
}

#[test]
fn exit_1_is_an_answer_only_from_a_last_command_that_gives_answers() {
    let agent = Agent::new(Project::new().with("project/a", "a").with("project/b", "b"));
    for command in ["diff a b", "test -d a", "[ -d a ]", "find missing", "cat a | grep -E 'x|y'", "LC_ALL=C grep x a"] {
        agent.bash(command);
    }
    for (command, code) in [("false", 1), ("grep a a && false", 1), ("grep x missing", 2), ("kill -KILL $$", 137)] {
        assert!(
            agent.error("Bash", json!({"command": command})).starts_with(&format!("Exit code {code}")),
            "{command}"
        );
    }
}

#[test]
fn a_command_is_bash_with_no_input_and_no_trace_of_the_driver() {
    let agent = Agent::new(Project::new());
    assert_eq!(agent.bash("cat; [[ a == a ]] && echo {1..2} $# 'it'\\''s' # comment"), "1 2 0 it's");
    assert_eq!(agent.bash("cat <<'E'\n$x \\n\nE"), "$x \\n");
    assert_eq!(agent.bash("set -eux; trap 'set +x; echo bye' EXIT").lines().last(), Some("bye"));
    assert!(!agent.bash("set -x; true").contains("pwd"));
    assert_eq!(agent.bash(&format!(": {}; echo long", "x".repeat(200_000))), "long");
    assert!(agent.error("Bash", json!({"command": "if"})).contains("syntax error"));
}

#[test]
fn a_cd_lasts_inside_the_working_directories_and_a_variable_does_not() {
    let (agent, changes) = (Agent::new(Project::new().with("project/sub/a", "below")), Recorder::default());
    agent.on(Event::CwdChanged, changes.answering(json!([{"systemMessage": "moved"}])));
    assert_eq!(agent.run("Bash", json!({"command": "cd sub; export X=1"})).messages, ["moved"]);
    let sub = agent.project.expand("$ROOT/project/sub");
    assert_eq!(agent.bash("echo $PWD$X"), sub);
    assert_eq!(agent.before.calls().pop().unwrap()["cwd"], sub);
    assert_eq!(agent.text("Read", json!({"file_path": "a"})), "1\tbelow");
    assert!(agent.bash("cd ../../home").ends_with(&format!("reset to {sub}")));
    assert_eq!(agent.bash("pwd"), sub);
    let moves: Vec<_> = changes.calls().iter().map(|call| json!([call["old_cwd"], call["new_cwd"]])).collect();
    assert_eq!(moves, [agent.expand(json!(["$ROOT/project", "$ROOT/project/sub"]))]);
}

#[test]
fn a_command_does_not_run_elsewhere_when_its_directory_is_gone() {
    let agent = Agent::new(Project::new().with("project/sub/a", "").with("project/a", "kept"));
    agent.bash("cd sub");
    fs::remove_dir_all(agent.project.path("project/sub")).unwrap();
    assert!(agent.error("Bash", json!({"command": "rm a"})).contains("no longer exists"));
    assert_eq!(agent.bash("cat a"), "kept");
}

#[test]
fn a_cd_goes_where_the_rules_were_told() {
    let project = Project::new().with("home/sub/a", "outside").with("project/sub/a", "inside");
    let agent = Agent::in_mode(project.with(USER, json!({"env": {"CDPATH": "$ROOT/home"}})), "default");
    assert_eq!(agent.bash("cd sub && cat a"), "inside");
}

#[test]
fn a_command_gets_the_settings_the_hooks_variables_and_the_plugins_programs() {
    let mut settings = hook("SessionStart", "echo 'export B=hook' >> \"$CLAUDE_ENV_FILE\"");
    settings["env"] = json!({"A": "settings"});
    let project =
        Project::new().with(USER, settings).with("tools/.claude-plugin/plugin.json", json!({"name": "tools"}));
    for name in ["tools/bin/greet", "tools/bin/ls"] {
        project.write(name, "#!/bin/sh\necho plugin $A $B");
        fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let workspace = project.open_with(|options| options.plugin_dirs = vec![project.path("tools")]);
    let options = json!({"standard_tools": true, "mode": "bypassPermissions"});
    let session = workspace.session(serde_json::from_value(options).unwrap()).unwrap();
    session.fire(Event::SessionStart, json!({"source": "startup"}));
    assert_eq!(text(&session.run("Bash", json!({"command": "greet; ls"}))), "plugin settings hook");
}

#[test]
fn long_output_goes_to_a_file_only_as_the_hooks_left_it() {
    let agent = Agent::new(Project::new());
    let redact = HostFunction::new(|event| {
        let mut response = event["tool_response"].clone();
        response["stdout"] = response["stdout"].as_str().unwrap().replace("s3cret", "hidden").into();
        Ok(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}}))
    });
    agent.on(Event::PostToolUse, redact);
    let shown = agent.bash("seq 1 20000; echo s3''cret");
    let files: Vec<_> = fs::read_dir(agent.project.path("output")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(shown.len() < 3000 && shown.contains(files[0].to_str().unwrap()), "{shown}");
    assert!(files.len() == 1 && fs::read_to_string(&files[0]).unwrap().ends_with("\n20000\nhidden"));
}

#[test]
fn the_middle_of_too_much_output_is_left_out() {
    let agent = Agent::new(Project::new());
    let kept = agent.response("Bash", json!({"command": "seq 1 1000000"}))["stdout"].as_str().unwrap().to_owned();
    assert!(kept.len() < 2_100_000 && kept.starts_with("1\n2\n") && kept.ends_with("\n1000000"));
    let error = agent.error("Bash", json!({"command": "seq 1 20000; exit 2"}));
    assert!(error.len() < 10_100 && error.starts_with("Exit code 2\n1\n") && error.ends_with("\n20000"));
}

#[test]
fn an_endless_flood_is_stopped() {
    let error = Agent::new(Project::new()).error("Bash", json!({"command": "yes"}));
    assert!(error.starts_with("Exit code 143\nCommand stopped after 256 MiB") && error.len() < 10_100);
}

#[test]
fn a_timeout_ends_the_whole_group_if_background_runs_are_off() {
    let agent = Agent::new(without_background());
    let error = agent.error("Bash", json!({"command": format!("trap '' TERM; echo a; {HANG}"), "timeout": 1500}));
    assert_eq!(error, "Exit code 143\nCommand timed out after 1500ms\na");
    let pid = started_pid(&agent);
    eventually(|| !is_running(&pid));
}

#[test]
fn a_timeout_moves_the_command_to_the_background() {
    let agent = Agent::new(Project::new());
    let command = "echo early; until [ -e go ]; do sleep 0.02; done; echo late; exit 4";
    let response = agent.response("Bash", json!({"command": command, "timeout": 1500}));
    assert_eq!((&response["stdout"], &response["timedOutAfterMs"]), (&json!("early"), &json!(1500)));
    agent.project.write("project/go", "");
    let path = response["backgroundOutputPath"].as_str().unwrap();
    eventually(|| fs::read_to_string(path).unwrap() == "late\n\n[The command ended with exit code 4.]\n");
}

#[test]
fn a_background_run_returns_at_once_and_its_file_may_be_read() {
    let agent = Agent::in_mode(Project::new(), "default");
    let given = agent.response("Bash", json!({"command": "echo bg", "run_in_background": true}));
    let (id, path) = (given["backgroundTaskId"].as_str().unwrap(), given["backgroundOutputPath"].as_str().unwrap());
    assert_eq!(given, response("", json!({"backgroundTaskId": id, "backgroundOutputPath": path})));
    eventually(|| agent.text("Read", json!({"file_path": path})).starts_with("1\tbg"));
}

#[test]
fn what_runs_on_ends_with_the_session() {
    let inputs = [json!({"command": HANG, "run_in_background": true}), json!({"command": HANG.replace("; wait", "")})];
    for (input, is_closed) in inputs.iter().flat_map(|input| [(input, true), (input, false)]) {
        let agent = Agent::new(Project::new());
        agent.text("Bash", input.clone());
        let pid = started_pid(&agent);
        assert!(is_running(&pid));
        let _kept = is_closed.then(|| agent.session.clone()).inspect(|session| session.close());
        drop(agent);
        eventually(|| !is_running(&pid));
    }
}

#[test]
fn cancelling_a_call_ends_its_group() {
    let agent = Agent::new(Project::new());
    let operation = agent.session.call_tool(call("Bash", json!({"command": HANG})), None);
    assert!(operation.wait_unless(|| agent.project.path("project/pid").exists()).is_none());
    let pid = started_pid(&agent);
    eventually(|| !is_running(&pid));
}
