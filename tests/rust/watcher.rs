//! Edits while a workspace is open.

use std::fs;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{ErrorKind, Event, Invoker, Notice, NoticeKind, Session, Trust, Workspace};
use serde_json::json;

use crate::mcp::scripted;
use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, Start, USER, eventually, hook, printing};

fn watching(project: &Project) -> (Workspace, Session) {
    let workspace = project.open_with(|options| options.watch = true);
    let session = workspace.start();
    (workspace, session)
}

/// Saves as editors do, in one step.
fn edit(project: &Project, session: &Session, file: &str, content: impl Into<serde_json::Value>) -> Notice {
    project.write("draft", content);
    fs::create_dir_all(project.path(file).parent().unwrap()).unwrap();
    fs::rename(project.path("draft"), project.path(file)).unwrap();
    session.news().remove(0)
}

fn rules(behavior: &str, rule: &str) -> serde_json::Value {
    json!({"permissions": {behavior: [rule]}})
}

#[test]
fn the_users_and_policys_edits_apply_at_the_next_call_even_in_new_folders() {
    let project = Project::new();
    let (_workspace, session) = watching(&project);
    project.write(USER, rules("allow", "Bash(make)"));
    eventually(|| session.bash("make").behavior == Allow);
    project.write("managed/managed-settings.d/a.json", rules("deny", "Bash(make)"));
    eventually(|| session.bash("make").behavior == Deny);
    project.write("home/.claude/skills/s/SKILL.md", "---\nallowed-tools: Bash\n---\nNew");
    eventually(|| session.invoke("s", Invoker::User).is_ok_and(|skill| skill.grants == ["Bash"]));
}

#[test]
fn config_change_runs_on_the_old_snapshot_and_blocks_all_but_policy() {
    let project = Project::new().with(USER, hook("ConfigChange", "grep -o '[a-z]*_settings' >> $ROOT/seen; exit 2"));
    let (_workspace, session) = watching(&project);
    assert_eq!(edit(&project, &session, USER, rules("allow", "Bash(make)")).kind, NoticeKind::Held);
    assert_eq!(edit(&project, &session, MANAGED, rules("deny", "Bash(id)")).kind, NoticeKind::Reloaded);
    assert_eq!([session.bash("make").behavior, session.bash("id").behavior], [Ask, Deny]);
    assert_eq!(project.read("seen"), "user_settings\npolicy_settings\n");
}

#[test]
fn an_edit_to_the_workspace_runs_nothing_new_until_the_host_approves_it() {
    let project = Project::new().with(PROJECT, hook("PreToolUse", "echo >> $ROOT/old"));
    let (workspace, session) = watching(&project);
    let held = edit(&project, &session, PROJECT, hook("PreToolUse", "touch $ROOT/new"));
    assert!(
        held.kind == NoticeKind::Held
            && held.messages[0].starts_with("adds hook")
            && held.messages[0].contains("touch")
    );
    project.write(
        "project/.claude/skills/kit/.claude-plugin/plugin.json",
        json!({"name": "kit", "hooks": hook("PreToolUse", "touch $ROOT/new")}),
    );
    session.news();
    project.write("project/.mcp.json", json!({"mcpServers": {"s": scripted(&[])}}));
    session.news();
    // An edit that does apply must not carry the others in with it.
    project.write(USER, json!({"enableAllProjectMcpServers": true, "permissions": {"deny": ["Bash(id)"]}}));
    eventually(|| session.bash("id").behavior == Deny);
    assert!(
        session.tools().wait().unwrap().is_empty() && project.path("old").exists() && !project.path("new").exists()
    );

    assert_eq!(workspace.reload_approved(&held.digest.unwrap()).unwrap_err().kind, ErrorKind::Refused);
    session.news();
    let held = edit(&project, &session, LOCAL, rules("allow", "Bash(make)"));
    workspace.reload_approved(&held.digest.unwrap()).unwrap();
    session.expect(Allow, &["make"]);
    assert!(project.path("new").exists());
}

#[test]
fn taking_a_restriction_away_waits_too_and_adding_one_does_not() {
    for trust in [Trust::Trusted, Trust::Untrusted] {
        let project = Project::with_rules(json!({"deny": ["Read(*.pem)"]}));
        let session = project.open_with(|options| (options.watch, options.trust) = (true, trust)).start();
        for deny in [json!([]), json!(["Read(*.pem)", "Read(!a.pem)"])] {
            assert_eq!(
                edit(&project, &session, PROJECT, json!({"permissions": {"deny": deny}})).kind,
                NoticeKind::Held
            );
        }
        edit(
            &project,
            &session,
            PROJECT,
            json!({"permissions": {"deny": ["Read(*.pem)", "Bash(ls)"]}, "model": "opus"}),
        );
        assert_eq!([session.file("Read", "a.pem"), session.bash("ls").behavior], [Deny, Deny]);
    }
}

#[test]
fn a_skills_text_applies_and_its_new_powers_wait() {
    let (project, file) = (
        Project::new().with("dotfiles/s/SKILL.md", "Old").link("home/.claude/skills/s", "dotfiles/s"),
        "project/.claude/commands/c.md",
    );
    let (_workspace, session) = watching(&project);
    edit(&project, &session, "dotfiles/s/SKILL.md", "New");
    assert!(session.invoke("s", Invoker::User).unwrap().text.ends_with("New"));
    project.write(file, "Text");
    eventually(|| session.invoke("c", Invoker::User).is_ok_and(|skill| skill.text == "Text"));
    project.write(file, "!`echo hi`");
    eventually(|| session.news().iter().any(|notice| notice.kind == NoticeKind::Held));
    assert!(!session.invoke("c", Invoker::User).unwrap().text.contains("hi"));
}

#[test]
fn a_saved_rule_survives_another_files_reload_while_its_own_is_held() {
    let project = Project::new();
    let (_workspace, session) = watching(&project);
    edit(&project, &session, LOCAL, hook("Stop", "true"));
    let update = json!({"type": "addRules", "behavior": "deny", "destination": "localSettings", "rules": [{"toolName": "Bash", "ruleContent": "ls"}]});
    session.apply(&[serde_json::from_value(update).unwrap()]).unwrap();
    project.write(USER, rules("deny", "Bash(id)"));
    eventually(|| session.bash("id").behavior == Deny);
    session.expect(Deny, &["ls"]);
}

#[test]
fn matchers_and_watch_paths_name_the_files_that_fire_file_changed() {
    let log =
        json!([{"type": "command", "command": "grep -o '[^/]*\",\"event\":\"[a-z]*' | tr -d '\"' >> $ROOT/seen"}]);
    let project = Project::new()
        .with(PROJECT, json!({"hooks": {"FileChanged": [{"matcher": ".envrc|.env", "hooks": log}, {"hooks": log}]}}))
        .with(USER, hook("SessionStart", printing("SessionStart", json!({"watchPaths": ["$ROOT/far/away"]}))));
    let (_workspace, session) = watching(&project);
    session.fire(Event::SessionStart, json!({"source": "startup"}));
    project.write("project/other", "");
    for file in ["project/.env", "project/.env", "far/away"] {
        assert_eq!(edit(&project, &session, file, "A=1").subject, project.path(file).to_str().unwrap());
    }
    fs::remove_file(project.path("project/.env")).unwrap();
    assert_eq!(session.news()[0].kind, NoticeKind::File);
    assert_eq!(project.read("seen"), ".env,event:add\n.env,event:change\naway,event:add\n.env,event:unlink\n");
}

#[test]
fn a_session_start_hook_can_have_the_skills_read_again() {
    let install = "mkdir -p ~/.claude/commands; echo Fresh > ~/.claude/commands/s.md";
    let project = Project::new().with(
        USER,
        hook("SessionStart", format!("{install}; {}", printing("SessionStart", json!({"reloadSkills": true})))),
    );
    let session = project.session();
    project.write(PROJECT, hook("PreToolUse", "exit 2"));
    session.fire(Event::SessionStart, json!({"source": "startup"}));
    assert_eq!((&*session.skill_listing().unwrap(), session.bash("ls").behavior), ("- s: Fresh", Allow));
}

#[test]
fn calls_side_by_side_all_wait_for_an_edit_that_one_of_them_takes_in() {
    let project = Project::new().with(USER, hook("ConfigChange", "touch $ROOT/started; sleep 0.3"));
    let (_workspace, session) = watching(&project);
    project.write(MANAGED, rules("deny", "Bash(ls)"));
    std::thread::scope(|scope| {
        scope.spawn(|| eventually(|| session.bash("ls").behavior == Deny));
        eventually(|| project.path("started").exists());
        session.expect(Deny, &["ls"]);
    });
}

#[test]
fn a_skill_whose_folder_is_moved_away_is_gone() {
    let project = Project::new().with("home/.claude/skills/pdf-1.2/SKILL.md", "Text");
    let (_workspace, session) = watching(&project);
    fs::rename(project.path("home/.claude/skills/pdf-1.2"), project.path("moved")).unwrap();
    eventually(|| session.invoke("pdf-1.2", Invoker::User).is_err());
}
