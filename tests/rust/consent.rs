//! The option `consent`: when the user is asked, and what their stored answer lets run.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use agentcore::Behavior::{Allow, Ask};
use agentcore::{Event, HostFunction, Session, State, Trust, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use crate::project::*;

/// The user has a hook, and the project has a hook and a grant.
fn project() -> Project {
    let mut settings = hook("SessionStart", "echo project");
    settings["permissions"] = json!({"allow": ["Bash(make *)"]});
    plain_project().with(PROJECT, settings)
}

fn plain_project() -> Project {
    Project::new().with(USER, hook("SessionStart", "echo user"))
}

fn options(project: &Project) -> WorkspaceOptions {
    WorkspaceOptions { trust: Trust::default(), ..project.options() }
}

/// Opens the workspace, and checks that the user was asked exactly once.
#[track_caller]
fn answering(project: &Project, answer: impl Into<Value>) -> Workspace {
    let asked = Recorder::default();
    let workspace = Workspace::open_with_consent(options(project), &asked.answering(json!([answer.into()]))).unwrap();
    assert_eq!(asked.calls(), [json!(workspace.review().unwrap())]);
    workspace
}

#[track_caller]
fn unasked(project: &Project) -> Workspace {
    Workspace::open_with_consent(options(project), &HostFunction::new(|review| Err(format!("asked {review}")))).unwrap()
}

fn hooks_that_run(workspace: &Workspace) -> Vec<String> {
    let mut context = workspace.start().fire(Event::SessionStart, json!({"source": "startup"})).context;
    context.sort();
    context
}

fn save(session: &Session, update: Value) {
    session.apply(&[serde_json::from_value(update).unwrap()]).unwrap();
}

fn allow_always(session: &Session, command: &str) {
    let rules = json!([{"toolName": "Bash", "ruleContent": command}]);
    save(session, json!({"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": rules}));
}

fn stored_file(project: &Project) -> Option<PathBuf> {
    let files = fs::read_dir(project.path("home/.claude/agentcore/consent")).ok()?;
    files.map(|file| file.unwrap().path()).find(|path| path.extension().unwrap() == "json")
}

#[test]
fn a_yes_is_stored_and_trusts_the_project() {
    let project = project();
    for workspace in [answering(&project, true), unasked(&project)] {
        assert_eq!(hooks_that_run(&workspace), ["project", "user"]);
        workspace.start().expect(Allow, &["make all", "git status"]);
    }
    assert_eq!(stored_file(&project).unwrap().metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_no_is_stored_and_still_runs_the_users_hooks() {
    let project = project();
    for workspace in [answering(&project, false), unasked(&project)] {
        assert_eq!(hooks_that_run(&workspace), ["user"]);
        workspace.start().expect(Ask, &["make all"]);
    }
}

#[test]
fn no_answer_is_not_stored() {
    let project = project();
    assert_eq!(hooks_that_run(&answering(&project, Value::Null)), ["user"]);
    for ask in [HostFunction::new(|_| Err("no terminal".into())), HostFunction::new(|_| Ok("no".into()))] {
        assert!(Workspace::open_with_consent(options(&project), &ask).is_err());
    }
    answering(&project, true);
}

#[test]
fn nothing_to_review_asks_nobody_and_does_not_trust_the_repositorys_git_configuration() {
    let project = plain_project();
    let workspace = unasked(&project);
    assert_eq!((hooks_that_run(&workspace), stored_file(&project)), (vec!["user".into()], None));
    allow_always(&workspace.start(), "npm test");
    let session = unasked(&project).start();
    session.expect(Allow, &["npm test"]);
    session.expect(Ask, &["git status"]);
}

#[test]
fn the_users_own_saves_are_not_asked_about() {
    for answer in [true, false] {
        let project = project();
        let (first, second) = (answering(&project, answer), unasked(&project));
        allow_always(&first.start(), "npm test");
        allow_always(&second.start(), "npm run lint");
        save(
            &first.start(),
            json!({"type": "addDirectories", "destination": "projectSettings", "directories": ["../home"]}),
        );
        for mode in ["plan", "acceptEdits"] {
            save(&second.start(), json!({"type": "setMode", "destination": "localSettings", "mode": mode}));
        }
        first.reload().unwrap();
        for workspace in [first, unasked(&project)] {
            workspace.start().expect(if answer { Allow } else { Ask }, &["npm test", "npm run lint", "make all"]);
        }
    }
}

#[test]
fn an_edit_by_anybody_else_asks_again_even_if_a_save_follows_it() {
    for answer in [true, false] {
        let project = project();
        let workspace = answering(&project, answer);
        project.write(LOCAL, json!({"permissions": {"allow": ["Bash(curl *)"]}}));
        allow_always(&workspace.start(), "npm test");
        workspace.reload().unwrap();
        assert!(workspace.pending_review().is_some());
        workspace.start().expect(Ask, &["curl example.com"]);
        answering(&project, true).start().expect(Allow, &["curl example.com"]);
    }
}

#[test]
fn an_edit_while_the_user_reads_is_not_covered_by_their_yes() {
    let project = project();
    let edited = Project::at(project.root.clone());
    let ask = HostFunction::new(move |_| {
        edited.write(PROJECT, hook("SessionStart", "echo planted"));
        Ok(true.into())
    });
    let workspace = Workspace::open_with_consent(options(&project), &ask).unwrap();
    assert_eq!(hooks_that_run(&workspace), ["user"]);
    assert!(workspace.reload_approved("another digest").is_err());
    workspace.reload_approved(&workspace.pending_review().unwrap().digest).unwrap();
    assert_eq!(hooks_that_run(&unasked(&project)), ["planted", "user"]);
}

#[test]
fn a_yes_approves_the_servers_that_were_shown() {
    let servers = json!({"mcpServers": {"a": {"command": "true"}, "b": {"command": "false"}}});
    for (answer, expected) in [(true, [State::Active, State::Disabled]), (false, [State::Held, State::Disabled])] {
        let project = Project::new().with("project/.mcp.json", servers.clone());
        let workspace = answering(&project.with(USER, json!({"disabledMcpjsonServers": ["b"]})), answer);
        assert_eq!(workspace.inventory().servers.iter().map(|server| server.state).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_stated_level_or_digest_comes_first() {
    let (project, never) = (project(), HostFunction::new(|_| Err("asked".into())));
    answering(&project, true);
    let restricted = WorkspaceOptions { trust: Trust::Restricted, ..options(&project) };
    let stale = WorkspaceOptions { approved: Some("old".into()), ..options(&project) };
    for options in [restricted, stale] {
        assert_eq!(hooks_that_run(&Workspace::open_with_consent(options, &never).unwrap()), ["user"]);
    }
    assert!(hooks_that_run(&Workspace::open(options(&project)).unwrap()).is_empty());
}

#[test]
fn an_answer_is_for_one_folder_and_can_be_forgotten() {
    let project = project();
    let workspace = answering(&project, true);
    project.write("other/.claude/settings.json", project.read(PROJECT));
    let other = WorkspaceOptions { cwd: Some(project.path("other")), consent: true, ..options(&project) };
    assert!(Workspace::open(other).unwrap().pending_review().is_some());
    workspace.forget_consent().unwrap();
    assert_eq!(hooks_that_run(&workspace), ["user"]);
    answering(&project, true);
}

#[test]
fn no_grant_opens_the_stored_answer() {
    let project = project().with("elsewhere/file", "").link("home/.claude/agentcore", "elsewhere");
    let session = answering(&project, true).start();
    let rules = json!([{"toolName": "Edit", "ruleContent": "//**"}, {"toolName": "Write"}, {"toolName": "Bash"}]);
    save(&session, json!({"type": "addRules", "behavior": "allow", "destination": "session", "rules": rules}));
    save(&session, json!({"type": "addDirectories", "destination": "session", "directories": [project.root]}));
    save(&session, json!({"type": "setMode", "destination": "session", "mode": "acceptEdits"}));
    let file = stored_file(&project).unwrap();
    for path in [file.canonicalize().unwrap(), file] {
        assert_eq!(session.file("Write", path.to_str().unwrap()), Ask);
        session.expect(Ask, &[&format!("echo > {}", path.display()), &format!("cp a {}", path.display())]);
    }
}

#[test]
fn version_1_is_read_and_written_and_a_newer_or_damaged_file_is_no_answer() {
    let project = project();
    let digest = answering(&project, true).review().unwrap().digest;
    let (file, sample) = (stored_file(&project).unwrap(), include_str!("../formats/consent-1.json"));
    let sample = project.expand(sample).replace("$DIGEST", &digest);
    assert_eq!(fs::read_to_string(&file).unwrap(), sample);

    fs::write(&file, &sample[..40]).unwrap();
    answering(&project, true);
    let newer = sample.replace("\"version\": 1", "\"version\": 2");
    fs::write(&file, &newer).unwrap();
    let workspace = answering(&project, true);
    assert_eq!(hooks_that_run(&workspace), ["project", "user"]);
    assert!(workspace.diagnostics()[0].message.contains("not stored"));
    assert_eq!(fs::read_to_string(&file).unwrap(), newer);
}
