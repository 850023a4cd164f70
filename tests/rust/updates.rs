//! "Always allow": what is suggested, and how it is kept.

use std::os::unix::fs::PermissionsExt;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{ErrorKind, Mode, PermissionUpdate, SessionOptions, Trust, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use crate::project::{LOCAL, MANAGED, Project, Shorthand, Start, USER};

fn update(value: Value) -> Vec<PermissionUpdate> {
    vec![serde_json::from_value(value).unwrap()]
}

fn bash_rule(kind: &str, behavior: &str, content: &str, destination: &str) -> Vec<PermissionUpdate> {
    update(
        json!({"type": kind, "behavior": behavior, "destination": destination, "rules": [{"toolName": "Bash", "ruleContent": content}]}),
    )
}

fn allow(content: &str) -> Vec<PermissionUpdate> {
    bash_rule("addRules", "allow", content, "localSettings")
}

fn suggested(project: &Project, command: &str) -> Vec<String> {
    project
        .session()
        .bash(command)
        .suggestions
        .iter()
        .flat_map(|update| update.rules.iter().flatten())
        .map(ToString::to_string)
        .collect()
}

#[test]
fn suggestions_name_each_unapproved_part_and_never_more_than_they_say() {
    let project = Project::with_rules(json!({"ask": ["Bash(deploy *)"]}));
    assert_eq!(suggested(&project, "npm run build --x | tail && rm old"), ["Bash(npm run build *)", "Bash(rm old)"]);
    let too_long = format!("python3 -c '{}'", "pass;".repeat(200));
    for command in ["deploy now", "make all; deploy now", "tool '\u{1b}[2K'", &too_long] {
        assert_eq!(suggested(&project, command), [""; 0], "{command}");
    }
}

#[test]
fn a_suggestion_does_not_reach_what_the_person_did_not_see() {
    for (seen, unseen) in [
        ("gh repo view", "gh repo delete"),
        ("git stash", "git stash clear"),
        ("npm run build", "npm run other"),
        ("python3 -c pass", "python3 -c other"),
        ("tool '*'", "tool 'x'"),
        (r"tool \; other", r"tool \\; other"),
        (r"tool $\(other\)", "tool $(other)"),
        ("f=a; rm \"$f\"", "f=b; rm \"$f\""),
        ("cat ~/.zshrc", "cat ~/.netrc"),
        ("ls ~/.ssh", "cat ~/.ssh/key"),
        ("echo x > log", "rm a"),
    ] {
        let project = Project::new().with("home/.zshrc", "").with("home/.ssh/key", "");
        let session = project.session();
        session.apply(&session.bash(seen).suggestions).unwrap();
        session.expect(Allow, &[seen]);
        session.expect(Ask, &[unseen]);
    }
}

#[test]
fn applying_a_decisions_suggestions_allows_its_call() {
    const PROGRAMS: &str =
        "tool|tool x|cat|cp|rm|cd|git stash|gh pr view|npx tsc|python3|sh -c|sudo tool|A=1 make|xargs";
    const WORDS: &str =
        r#"a|-x|'*'|*|\*|\\|\(|'a)'|a:*|"$v"|$(tool)|~/a|~|../other/a|../other/[x]|out|> b|> ~/b|< ../c| "#;
    let project = Project::new().with("home/a", "").with("other/a", "").link("project/out", "other/a");
    let (workspace, mut random, mut offered) = (project.open(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let mut any = |list: &'static str| random.choice(list.split('|').collect::<Vec<_>>()).unwrap();
        let mode = any("default|acceptEdits|auto").parse().unwrap();
        let (tool, input) = match any("Bash|Bash|Bash|Bash|Read|Write") {
            "Bash" => {
                let parts = [PROGRAMS, WORDS, WORDS, ";|&&|\n|#|#", PROGRAMS, WORDS].map(&mut any);
                ("Bash", json!({"command": parts.join(" ").replace("&&", any("&&|&")).replace(';', "|")}))
            }
            tool => (tool, json!({"file_path": any("a|out|~/a|~/.x/y|../c|../other/a|../o[t]her/*|../new/a ")})),
        };
        let session = workspace.session(agentcore::SessionOptions { mode: Some(mode), ..Default::default() }).unwrap();
        let mut updates = session.decide(tool, input.clone()).suggestions;
        updates.iter_mut().for_each(|update| update.destination = agentcore::Destination::Session);
        if !updates.is_empty() {
            offered += 1;
            session.apply(&updates).unwrap();
            assert_eq!(session.decide(tool, input.clone()).behavior, Allow, "{mode} {tool} {input} {updates:?}");
        }
    }
    assert!(offered > 500, "only {offered} calls had a suggestion");
}

#[test]
fn a_saved_suggestion_loads_cleanly_and_allows_its_call() {
    for command in ["tool 'a)b'", "tool a:b", "tool \"é (x\"", "timeout 5 npm run x", "a && b c"] {
        let project = Project::new();
        let session = project.session();
        session.apply(&session.bash(command).suggestions).unwrap();
        session.expect(Allow, &[command]);
        project.session().expect(Allow, &[command]);
        assert_eq!(project.diagnostics(), [""; 0]);
    }
}

#[test]
fn a_folder_with_brackets_is_allowed_and_not_its_neighbours() {
    let project = Project::new();
    let session = project.session();
    session.apply(&session.decide("Read", json!({"file_path": "../routes/{$lang}/[id]/a"})).suggestions).unwrap();
    assert_eq!(
        ["../routes/{$lang}/[id]/b", "../routes/{$lang}/i/b"].map(|path| session.file("Read", path)),
        [Allow, Ask]
    );
    assert!(!project.path(LOCAL).exists());
}

#[test]
fn an_outside_edit_suggests_the_mode_and_the_directory() {
    let project = Project::new();
    let session = project.session();
    session.apply(&session.decide("Write", json!({"file_path": "../other/a"})).suggestions).unwrap();
    assert_eq!(["x", "../other/b", "../third/b"].map(|path| session.file("Write", path)), [Allow, Allow, Ask]);
}

#[test]
fn saving_keeps_the_rest_of_the_file_its_mode_and_its_link() {
    let text = "{\r\n  // mine\r\n  \"z\": 1.50,\r\n  \"permissions\": {\r\n    \"allow\": [\r\n      \"Read\"\r\n    ]\r\n  },\r\n  \"a\": 1\r\n}\r\n";
    let project = Project::new().with("dotfiles/local.json", text).link(LOCAL, "dotfiles/local.json");
    std::fs::set_permissions(project.path(LOCAL), PermissionsExt::from_mode(0o640)).unwrap();
    project.session().apply(&[allow("make"), allow("make")].concat()).unwrap();
    assert_eq!(project.read("dotfiles/local.json"), text.replace("\"Read\"", "\"Read\",\r\n      \"Bash(make)\""));
    assert!(project.path(LOCAL).is_symlink());
    assert_eq!(project.path(LOCAL).metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_file_that_does_not_parse_is_never_overwritten() {
    for text in [
        "{\"permissions\": {",
        "[]",
        "{\"permissions\": {\"allow\": \"Read\"}}",
        "{\"permissions\": {}, \"permissions\": {}}",
    ] {
        let project = Project::new().with(LOCAL, text);
        assert_eq!(project.session().apply(&allow("make")).unwrap_err().kind, ErrorKind::InvalidSettings);
        assert_eq!(project.read(LOCAL), text);
    }
}

#[test]
fn writers_that_race_lose_no_rule() {
    let project = Project::new();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let session = project.session();
            scope.spawn(move || {
                (0..5).for_each(|index| session.apply(&allow(&format!("tool{writer}-{index}"))).unwrap())
            });
        }
    });
    assert_eq!(project.open().inventory().rules.len(), 40);
}

#[test]
fn a_saved_change_reaches_other_sessions_and_brings_no_other_edit_with_it() {
    let project = Project::new().with(USER, json!({"permissions": {"deny": ["Bash(ls)"]}}));
    let workspace = project.open();
    project.write(LOCAL, json!({"permissions": {"allow": ["Bash"]}}));
    workspace.start().apply(&[allow("make"), bash_rule("removeRules", "deny", "ls", "userSettings")].concat()).unwrap();
    assert_eq!(["make", "ls", "other"].map(|command| workspace.start().bash(command).behavior), [Allow, Allow, Ask]);
}

#[test]
fn always_allow_keeps_consent_and_works_without_trust() {
    let project = Project::new();
    let approved = Some(project.open().review().unwrap().digest);
    let workspace = Workspace::open(WorkspaceOptions { approved, ..project.options() }).unwrap();
    workspace.start().apply(&allow("make")).unwrap();
    workspace.reload().unwrap();
    assert_eq!(workspace.inventory().trust, Trust::Trusted);

    let session = project.open_as(Trust::Restricted).start();
    session
        .apply(
            &[
                allow("build"),
                bash_rule("addRules", "deny", "ls", "session"),
                bash_rule("replaceRules", "deny", "x", "localSettings"),
            ]
            .concat(),
        )
        .unwrap();
    session.expect(Deny, &["ls", "x"]);
    assert_eq!(["build", "make"].map(|command| session.bash(command).behavior), [Allow, Ask]);
}

#[test]
fn session_rules_can_be_replaced_and_removed() {
    let project = Project::new();
    let session = project.session();
    session
        .apply(
            &[bash_rule("addRules", "deny", "ls", "session"), bash_rule("replaceRules", "deny", "pwd", "cliArg")]
                .concat(),
        )
        .unwrap();
    assert_eq!(["ls", "pwd"].map(|command| session.bash(command).behavior), [Allow, Deny]);
    session.apply(&bash_rule("removeRules", "deny", "pwd", "session")).unwrap();
    session.expect(Allow, &["pwd"]);
}

#[test]
fn bypass_cannot_be_entered_later_and_policy_refuses_grants() {
    let project = Project::new();
    let bypass = update(json!({"type": "setMode", "mode": "bypassPermissions", "destination": "session"}));
    let plan = update(json!({"type": "setMode", "mode": "plan", "destination": "session"}));
    for (start, end) in [(Mode::Default, Mode::Plan), (Mode::BypassPermissions, Mode::BypassPermissions)] {
        let session = project.session_in(start);
        session.apply(&[plan.clone(), bypass.clone()].concat()).unwrap();
        assert_eq!(session.mode(), Ok(end));
    }

    project.write(MANAGED, json!({"allowManagedPermissionRulesOnly": true}));
    assert!(project.session().bash("make").suggestions.is_empty());
    for destination in ["session", "userSettings"] {
        assert_eq!(
            project.session().apply(&bash_rule("addRules", "allow", "make", destination)).unwrap_err().kind,
            ErrorKind::Refused
        );
    }
}

#[test]
fn a_saved_session_opens_whole_but_brings_back_nothing_that_policy_refuses() {
    let state = include_str!("../formats/session-1.json");
    let skill = "---\nallowed-tools: Bash(git tag *)\n---\n";
    let project = Project::new().with("project/.claude/skills/release/SKILL.md", skill);
    let resume =
        |state: &str| project.open().session(SessionOptions { state: Some(state.into()), ..Default::default() });
    let session = resume(state).unwrap();
    session.expect(Allow, &["make", "git tag v1", "cat /srv/shared/x", "mkdir x"]);
    assert_eq!(
        serde_json::from_str::<Value>(&session.save().unwrap()).unwrap(),
        serde_json::from_str::<Value>(&state.replace("\"version\": 1", "\"version\": 2")).unwrap()
    );

    project.write(MANAGED, json!({"allowManagedPermissionRulesOnly": true}));
    resume(state).unwrap().expect(Ask, &["make", "git tag v1"]);
    assert!(resume("{\"version\": 3}").err().unwrap().message.contains("version"));
}

#[test]
fn an_untrusted_project_cannot_redirect_a_save_into_the_users_file() {
    let project = Project::new().with(USER, "{}").link(LOCAL, USER);
    let error = project.open_as(Trust::Restricted).start().apply(&allow("make")).unwrap_err();
    assert_eq!((error.kind, &*project.read(USER)), (ErrorKind::Refused, "{}"));
}
