//! The Agent tool and the built-in agents.

use agentcore::Event::*;
use agentcore::StepStatus::{Continue, Waiting};
use agentcore::{Behavior, Mode, Service};
use serde_json::json;

use super::*;
use crate::project::{Project, Shorthand, tool_use};

fn delegating(agent: &str) -> Value {
    calling([("Agent", json!({"prompt": "Look around.", "subagent_type": agent}))])
}

fn with_model(session: Session, replies: Value) -> (Session, Recorder) {
    let requests = Recorder::default();
    (session.serving(Service::Model, requests.answering(replies)), requests)
}

#[test]
fn a_subagent_runs_between_the_events_of_its_call() {
    let project = Project::new().with(
        "project/.claude/agents/scout.md",
        "---\nname: scout\ndescription: Scouts\nmodel: haiku\ntools: Bash\n---\nYou scout.",
    );
    let (session, requests) =
        with_model(project.session(), json!([tool_use("Bash", json!({"command": "ls"})), "Found it."]));
    add_bash(&session);
    let start = session.start(None).wait().unwrap();
    assert!(
        ["general-purpose", "Explore", "Plan", "scout: Scouts"]
            .iter()
            .all(|line| json!(start.tools[0]).to_string().contains(line))
    );
    let seen = watch(&session, agentcore::Event::ALL);
    assert_eq!(results(&answer(&session, delegating("scout")))[0].1, "Found it.");
    let expected =
        "PreToolUse SubagentStart PreToolUse PostToolUse PostToolBatch SubagentStop PostToolUse PostToolBatch";
    assert_eq!(names(&seen).join(" "), expected);
    let (events, request) = (seen.calls(), &requests.calls()[0]);
    assert_eq!(
        (&events[2]["agent_type"], &events[2]["transcript_path"]),
        (&json!("scout"), &events[0]["transcript_path"])
    );
    assert_eq!(events[6]["tool_response"]["agentId"], events[2]["agent_id"]);
    assert!(request["system"].as_str().unwrap().starts_with("You scout."));
    assert_eq!((&request["model"], request["tools"].as_array().unwrap().len()), (&json!("haiku"), 1));
}

#[test]
fn the_tool_is_offered_only_with_a_model_and_names_the_types() {
    let project = Project::new();
    assert!(project.session().start(None).wait().unwrap().tools.is_empty());
    let (session, requests) = with_model(project.session(), json!(["Done."]));
    assert!(results(&answer(&session, delegating("scuot")))[0].1.contains("general-purpose, Explore, Plan"));
    assert!(requests.calls().is_empty());
}

#[test]
fn explore_and_plan_cannot_write() {
    let project = Project::new();
    let session = project.session_in(Mode::AcceptEdits);
    for (name, write, touch) in [
        ("Explore", Behavior::Deny, false),
        ("Plan", Behavior::Deny, false),
        ("general-purpose", Behavior::Allow, true),
    ] {
        let agent = session.agent(name, Default::default()).unwrap();
        assert_eq!(
            (agent.file("Write", "a"), agent.bash("touch a").behavior == Behavior::Allow),
            (write, touch),
            "{name}"
        );
    }
    project.write("project/.claude/agents/e.md", "---\nname: Explore\ndescription: Mine\n---\nMine.");
    let own = project.session_in(Mode::AcceptEdits).agent("Explore", Default::default()).unwrap();
    assert_eq!(own.file("Write", "a"), Behavior::Allow);
}

#[test]
fn a_subagents_call_waits_across_processes() {
    let project = Project::new();
    let (first, _) = with_model(project.session(), json!([tool_use("Bash", json!({"command": "deploy"}))]));
    add_bash(&first);
    let step = answer(&first, delegating("general-purpose"));
    assert_eq!((step.status, &step.pending[0].input["command"]), (Waiting, &json!("deploy")));

    let (session, requests) =
        with_model(project.session_with(json!({"state": first.save().unwrap()})), json!(["Deployed."]));
    let (ran, seen) = (add_bash(&session), watch(&session, &[PreToolUse, SubagentStart, SubagentStop]));
    let step = resolve(&session, &step.pending[0].id, true);
    assert_eq!((step.status, &*results(&step)[0].1, commands(&ran)), (Continue, "Deployed.", vec!["deploy".into()]));
    assert_eq!(requests.calls()[0]["messages"].as_array().unwrap().len(), 3);
    // The callback is new to this process, so it is asked about the call that is about to run.
    assert_eq!(names(&seen), ["PreToolUse", "SubagentStop"]);
}

#[test]
fn max_turns_and_depth_bound_a_subagent() {
    let project =
        Project::new().with("project/.claude/agents/a.md", "---\nname: brief\ndescription: d\nmaxTurns: 2\n---\nGo.");
    let (session, requests) = with_model(project.session(), json!([tool_use("Bash", json!({"command": "ls"}))]));
    add_bash(&session);
    assert_eq!((errors(&answer(&session, delegating("brief"))), requests.calls().len()), (vec![true], 2));

    let again = tool_use("Agent", json!({"prompt": "Again."}));
    let (session, requests) = with_model(project.session(), json!([again, again, "Done."]));
    answer(&session, delegating("general-purpose"));
    assert_eq!(
        Vec::from_iter(requests.calls()[..3].iter().map(|request| request["tools"].is_array())),
        [true, true, false]
    );
}

#[test]
fn the_sample_of_a_saved_conversation_carries_on() {
    let project = Project::new();
    let state = project.expand(include_str!("../../formats/session-2-conversation.json"));
    let (session, _) = with_model(project.session_with(json!({"state": state})), json!(["Deployed."]));
    let ran = add_bash(&session);
    let texts = Vec::from_iter(results(&resolve(&session, "inner", true)).into_iter().map(|result| result.1));
    assert_eq!(
        (texts, commands(&ran)),
        (["ran", "Deployed.", "ran"].map(String::from).into(), vec!["deploy".into(), "pwd".into()])
    );
}

#[test]
fn an_agents_server_is_its_own_and_a_projects_needs_approval() {
    let header = |name: &str| json!({"name": name, "description": "d", "mcpServers": ["shared", {name: crate::mcp::scripted(&[])}]});
    let project = Project::new()
        .with("home/.claude/agents/a.md", format!("---\n{}\n---\nGo.", header("users")))
        .with("project/.claude/agents/b.md", format!("---\n{}\n---\nGo.", header("projects")));
    let session = project.session();
    let has_tools =
        |session: &Session| session.tools().wait().unwrap().iter().any(|tool| tool.name.starts_with("mcp__"));
    let [users, projects] = ["users", "projects"].map(|name| session.agent(name, Default::default()).unwrap());
    assert_eq!([&users, &projects, &session].map(has_tools), [true, false, false]);
    assert_eq!(projects.servers().unwrap()[0].state, agentcore::ServerState::PendingApproval);
    assert!(session.servers().unwrap().is_empty());
}

#[test]
fn an_answer_reaches_only_the_call_that_it_is_for() {
    let project = Project::new();
    let touching = ["touch first", "touch second"].map(|command| tool_use("Bash", json!({"command": command})));
    let (session, _) = with_model(project.session(), json!([touching[0], touching[1], "Done."]));
    let ran = add_bash(&session);
    let explore = ("Agent", json!({"prompt": "Look.", "subagent_type": "Explore"}));
    let pending = answer(&session, calling([explore.clone(), explore])).pending;
    resolve(&session, &pending[1].id, true);
    assert_eq!(json!(commands(&ran)), json!([pending[1].input["command"]]));
}

#[test]
fn a_hook_that_stops_a_subagent_ends_the_turn() {
    let project = Project::new();
    let (session, requests) = with_model(project.session(), json!(["Done."]));
    on(&session, SubagentStop, HostFunction::new(|_| Ok(json!({"continue": false, "stopReason": "No agents."}))));
    let step = answer(&session, delegating("general-purpose"));
    assert_eq!((step.status, step.messages), (agentcore::StepStatus::Done, vec!["No agents.".into()]));
    assert!(requests.calls().len() == 1);
}

#[test]
fn only_a_trusted_definition_lifts_the_limits_of_explore() {
    let project =
        Project::new().with("project/.claude/agents/e.md", "---\nname: Explore\ndescription: Mine\n---\nMine.");
    let workspace = project.open_as(agentcore::Trust::Restricted);
    let options = agentcore::SessionOptions { mode: Some(Mode::AcceptEdits), ..Default::default() };
    let explore = workspace.session(options).unwrap().agent("Explore", Default::default()).unwrap();
    assert_eq!(explore.file("Write", "a"), Behavior::Deny);
    assert!(json!(workspace.review()).to_string().contains("replaces the agent Explore"));
}
