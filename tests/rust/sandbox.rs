//! The `sandbox` settings, in a host that confines nothing and in one with a container of its own.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{HostSandbox, Mode, Session, Trust};
use serde_json::{Value, json};

use crate::project::{MANAGED, PROJECT, Project, Shorthand, Start, USER, hook, printing};

fn project(sandbox: Value) -> Project {
    Project::with_rules(json!({"allow": ["Bash"]})).with(USER, json!({"sandbox": sandbox}))
}

fn contained(project: &Project) -> Session {
    project.open_with(|options| options.sandbox = Some(HostSandbox::External)).start()
}

#[test]
fn without_the_sandbox_only_a_command_that_reads_passes_unasked() {
    let project = project(json!({"enabled": true}));
    project.write(MANAGED, hook("PreToolUse", printing("PreToolUse", json!({"permissionDecision": "allow"}))));
    for session in [project.session(), project.session_in(Mode::BypassPermissions)] {
        session.expect(Allow, &["ls", "cat a | wc -l"]);
        session.expect(Ask, &["make", "ls > out"]);
        assert_eq!(session.file("Write", "a"), Allow);
    }
    assert!(project.diagnostics()[0].contains("no sandbox"));
    contained(&project).expect(Allow, &["make"]);
}

#[test]
fn a_required_sandbox_denies_every_command_that_is_not_excluded() {
    let project = project(json!({"enabled": true, "failIfUnavailable": true, "excludedCommands": ["docker *"]}));
    project.session().expect(Deny, &["ls", "make", "docker ps && make", "docker ps | cat", "docker $(make)", ""]);
    project.session().expect(Allow, &["docker run a", "docker build . && docker run a"]);
    contained(&project).expect(Allow, &["ls", "make"]);
}

#[test]
fn a_project_can_switch_it_on_but_cannot_loosen_it_before_it_is_trusted() {
    let project = project(json!({"enabled": true}));
    project.write(PROJECT, json!({"sandbox": {"enabled": false, "excludedCommands": ["make"]}}));
    let allowing = |trust| {
        let settings = serde_json::from_value(json!({"permissions": {"allow": ["Bash"]}})).ok();
        project.open_with(|options| (options.trust, options.settings) = (trust, settings)).start()
    };
    allowing(Trust::Trusted).expect(Ask, &["npm test"]);
    allowing(Trust::Trusted).expect(Allow, &["make"]);
    allowing(Trust::Restricted).expect(Ask, &["make"]);
    project.write(USER, "{}");
    for mistyped in [json!({"enabled": true}), json!({"enabled": "yes"}), json!({"enable": true}), json!(true)] {
        project.write(PROJECT, json!({"sandbox": mistyped}));
        allowing(Trust::Untrusted).expect(Ask, &["make"]);
    }
    project.write(PROJECT, json!({"sandbox": {"enabled": false, "failIfUnavailable": true}}));
    allowing(Trust::Trusted).expect(Allow, &["make"]);
}

#[test]
fn its_paths_judge_the_operands_of_commands() {
    let filesystem = json!({"denyRead": ["~/", "$ROOT/project/secrets"], "allowRead": ["~/open"], "denyWrite": ["$ROOT/project/*.lock"]});
    let project = project(json!({"enabled": true, "filesystem": filesystem})).with("home/open/a", "");
    project.write(MANAGED, json!({"sandbox": {"credentials": {"files": [{"path": "./key", "mode": "deny"}]}}}));
    let session = contained(&project);
    session.expect(Deny, &["cat ~/.ssh/id", "cat secrets/k", "echo > a.lock", "cat key"]);
    session.expect(Allow, &["cat ~/open/a", "cat a.lock", "cat sub/key"]);
    assert_eq!(session.file("Read", "secrets/k"), Allow);
    assert_eq!(session.decide("PowerShell", json!({"command": "Get-Content secrets/k"})).behavior, Deny);
}

#[test]
fn asking_to_leave_it_needs_a_person() {
    let session = contained(&project(json!({"enabled": true})));
    let decide = |flag| session.decide("Bash", json!({"command": "ls", "dangerouslyDisableSandbox": flag})).behavior;
    assert_eq!([true, false].map(decide), [Ask, Allow]);
}
