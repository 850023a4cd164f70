//! Glob, Grep and `readable`.

use std::fs;
use std::time::{Duration, SystemTime};

use agentcore::{Behavior, HostFunction};
use serde_json::{Value, json};

use super::Agent;
use crate::project::*;

fn with_files(mut project: Project, names: &[&str]) -> Project {
    for name in names {
        project = project.with(&format!("project/{name}"), "needle\n");
    }
    project
}

fn found(agent: &Agent, tool: &str, input: Value) -> Vec<String> {
    let mut names: Vec<String> = serde_json::from_value(agent.response(tool, input)["filenames"].take()).unwrap();
    names.sort();
    names
}

/// A project with a denied file, a folder that asks, and a link to each side.
fn guarded() -> Project {
    let project =
        Project::new().with(USER, json!({"permissions": {"deny": ["Read(.env)"], "ask": ["Read(./keys/**)"]}}));
    let project = with_files(project, &["a.txt", ".env", "sub/.env", "keys/id"]).with("home/notes", "needle");
    project.link("project/to-env", "project/.env").link("project/to-home", "home")
}

#[test]
fn hooks_get_the_known_shapes() {
    let agent = Agent::new(with_files(Project::new(), &["a.txt", "b.txt"]));
    let mut glob = agent.response("Glob", json!({"pattern": "a.*", "path": "."}));
    assert!(glob.as_object_mut().unwrap().remove("durationMs").unwrap().is_u64());
    let expected =
        json!({"filenames": ["a.txt"], "numFiles": 1, "truncated": false, "totalMatches": 1, "countIsComplete": true});
    assert_eq!(glob, expected);
    let input = |mode: &str| json!({"pattern": "needle", "glob": "a.*", "output_mode": mode});
    let files = json!({"mode": "files_with_matches", "filenames": ["a.txt"], "numFiles": 1, "totalFiles": 1});
    agent.expect_response("Grep", json!({"pattern": "needle", "glob": "a.*"}), files);
    let content = json!({
        "mode": "content", "numFiles": 0, "filenames": [], "content": "a.txt:1:needle", "numLines": 1, "totalLines": 1,
    });
    agent.expect_response("Grep", input("content"), content);
    let count = json!({"mode": "count", "numFiles": 1, "filenames": [], "content": "a.txt:1", "numMatches": 1});
    agent.expect_response("Grep", input("count"), count);
    let nothing = json!({"mode": "files_with_matches", "filenames": [], "numFiles": 0, "totalFiles": 0});
    agent.expect_response("Grep", json!({"pattern": "nothing"}), nothing);
}

#[test]
fn glob_matches_paths() {
    let agent = Agent::new(with_files(Project::new(), &["a.rs", "src/b.rs", "src/c.ts", "src/deep/d.rs"]));
    for (input, expected) in [
        (json!({"pattern": "*.rs"}), &["a.rs", "src/b.rs", "src/deep/d.rs"][..]),
        (json!({"pattern": "src/*.{rs,ts}"}), &["src/b.rs", "src/c.ts"]),
        (json!({"pattern": "src/**/*.rs"}), &["src/b.rs", "src/deep/d.rs"]),
        (json!({"pattern": "*/d.rs", "path": "src"}), &["src/deep/d.rs"]),
        (json!({"pattern": "$ROOT/project/src/*.ts"}), &["src/c.ts"]),
        (json!({"pattern": "src/b.rs"}), &["src/b.rs"]),
        (json!({"pattern": "missing/*"}), &[]),
    ] {
        assert_eq!(found(&agent, "Glob", input.clone()), expected, "{input}");
    }
}

#[test]
fn glob_gives_the_newest_hundred() {
    let agent = Agent::new(Project::new());
    for number in 0..120 {
        let file = fs::File::create(agent.project.path(&format!("project/{number}"))).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(number)).unwrap();
    }
    let response = agent.response("Glob", json!({"pattern": "*"}));
    assert_eq!(response["filenames"], json!((20..120).rev().map(|number| number.to_string()).collect::<Vec<_>>()));
    assert_eq!((&response["truncated"], &response["totalMatches"]), (&json!(true), &json!(120)));
}

#[test]
fn grep_skips_what_git_ignores_unless_it_is_selected() {
    let project = with_files(Project::new(), &[".git/config", ".hidden", "a.log", "a.rs", "out/b.rs"]);
    let agent = Agent::new(project.with("project/.gitignore", "*.log\nout\n").with("project/binary", "\0needle"));
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle"})), [".hidden", "a.rs"]);
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle", "glob": "*.log,*.rs"})), ["a.log", "a.rs"]);
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle", "path": "out"})), ["out/b.rs"]);
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle", "path": "a.log"})), ["a.log"]);
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle", "type": "rust"})), ["a.rs"]);
    assert_eq!(found(&agent, "Glob", json!({"pattern": "*.rs"})), ["a.rs", "out/b.rs"]);
}

#[test]
fn grep_prints_lines_as_ripgrep_does() {
    let agent =
        Agent::new(Project::new().with("project/a", "One\ntwo\nthree\nfour\none\n").with("project/b", "one\r\n"));
    for (mut input, expected) in [
        (json!({"pattern": "^one$"}), "a:5:one\nb:1:one"),
        (json!({"pattern": "one", "-i": true, "-n": false, "path": "a"}), "a:One\na:one"),
        (json!({"pattern": "one", "-i": true, "-A": 1}), "a:1:One\na-2-two\n--\na:5:one\n--\nb:1:one"),
        (json!({"pattern": "three", "-C": 1}), "a-2-two\na:3:three\na-4-four"),
        (json!({"pattern": "two.three", "multiline": true}), "a:2:two\na:3:three"),
        (json!({"pattern": ".", "head_limit": 2, "offset": 1}), "a:2:two\na:3:three"),
    ] {
        input["output_mode"] = "content".into();
        assert_eq!(agent.response("Grep", input.clone())["content"], expected, "{input}");
    }
}

#[test]
fn grep_is_bounded() {
    let agent = Agent::new(Project::new().with("project/a", "x\n".repeat(1000)).with("project/b", "y".repeat(1 << 20)));
    assert!(agent.text("Grep", json!({"pattern": "x", "output_mode": "content"})).ends_with("give offset 250.]"));
    assert!(agent.text("Grep", json!({"pattern": "y", "output_mode": "content"})).len() < 600);
}

#[test]
fn a_search_leaves_out_restricted_files_and_needs_no_prompt() {
    let agent = Agent::in_mode(guarded().link("project/alias", "project"), "default");
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle"})), ["a.txt"]);
    assert_eq!(found(&agent, "Grep", json!({"pattern": "needle", "path": "alias"})), ["alias/a.txt"]);
    assert_eq!(found(&agent, "Glob", json!({"pattern": "**/*"})), ["a.txt"]);
    assert!(agent.text("Grep", json!({"pattern": "needle", "glob": ".env"})).contains("left out"));
    for path in [".env", "to-env", "keys/id", "to-home"] {
        agent.error("Grep", json!({"pattern": "needle", "path": path}));
    }
}

#[test]
fn a_search_that_the_host_runs_still_asks() {
    let agent = Agent::in_mode(guarded(), "default");
    let input = json!({"pattern": "needle"});
    assert_eq!(agent.session.decide("Grep", input.clone()).behavior, Behavior::Ask);
    let own = HostFunction::new(|_| Ok(".env:needle".into()));
    assert!(agent.session.call_tool(call("Grep", input), Some(own)).wait().unwrap().error);
}

#[test]
fn a_host_that_filters_its_results_needs_no_prompt() {
    let project = guarded();
    let tools = json!({"search": {"tool": "Grep", "filters_results": true}, "scan": "Grep"});
    let session = project.open_with(|options| options.tools = serde_json::from_value(tools).unwrap()).start();
    assert_eq!(session.decide("search", json!({"pattern": "x"})).behavior, Behavior::Allow);
    assert_eq!(session.decide("search", json!({"pattern": "x", "path": ".env"})).behavior, Behavior::Deny);
    assert_eq!(session.decide("scan", json!({"pattern": "x"})).behavior, Behavior::Ask);
    let absolute = project.expand("$ROOT/project/sub/.env");
    let paths = ["a.txt", ".env", "keys/id", "to-env", "sub/../.env", &absolute, "missing"];
    assert_eq!(session.readable(paths).unwrap(), ["a.txt", "missing"]);
}
