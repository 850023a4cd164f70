//! Settings that enable a sandbox, in a host that has none or has a container of its own.

use std::sync::Arc;

use agentcore_policy::Behavior::{Allow, Ask, Deny};
use agentcore_policy::paths::Access;
use agentcore_policy::{Mode, ReasonKind, Rule, RuleSet, Sandbox};
use serde_json::json;

use crate::setup::{Setup, command, file, origin, summary};

fn enabled(change: impl FnOnce(&mut Sandbox)) -> Setup {
    let mut setup = Setup::new(json!({"allow": ["Bash"]}));
    let excluded = Arc::new(RuleSet::new([setup.rule("Bash(docker *)", Allow)]));
    let mut sandbox = Sandbox { origin: origin(), is_provided: false, is_required: false, excluded };
    change(&mut sandbox);
    setup.switches.sandbox = Some(sandbox);
    setup
}

#[test]
fn without_a_sandbox_only_read_only_and_excluded_commands_are_allowed() {
    let lines = ["ls", "docker build .", "make", "docker build . && make"];
    assert_eq!(lines.map(|line| enabled(|_| {}).bash(line).behavior()), [Allow, Allow, Ask, Ask]);
    assert_eq!(summary(enabled(|_| {}).approved_by_hook("Bash", command("make"))), (Ask, vec![ReasonKind::Sandbox]));
}

#[test]
fn a_sandbox_that_is_required_and_missing_denies_commands_and_no_other_tool() {
    let setup = enabled(|sandbox| sandbox.is_required = true);
    assert_eq!([setup.bash("ls"), setup.decide("Read", file("a"))].map(|ruling| ruling.behavior()), [Deny, Allow]);
}

#[test]
fn leaving_the_hosts_container_asks_even_in_bypass() {
    let setup = enabled(|sandbox| sandbox.is_provided = true).in_mode(Mode::BypassPermissions);
    let leaving = |leaves| setup.decide("Bash", json!({"command": "make", "dangerouslyDisableSandbox": leaves}));
    assert_eq!([false, true].map(|leaves| leaving(leaves).behavior()), [Allow, Ask]);
}

#[test]
fn a_denied_path_of_the_sandbox_judges_that_access_by_shell_commands() {
    let decide = |access, tool, input| {
        let mut setup = Setup::new(json!({})).in_mode(Mode::BypassPermissions);
        let rule = Rule::for_sandbox("keys", access, "/keys", &["/keys/public".into()], origin(), &setup.anchors);
        setup.rules.push(Arc::new(RuleSet::new(rule.unwrap().map(Arc::new))));
        setup.decide(tool, input).behavior()
    };
    assert_eq!(decide(Access::Read, "Bash", command("cat keys/a.pem")), Deny);
    assert_eq!(decide(Access::Write, "Bash", command("touch keys/a.pem")), Deny);
    assert_eq!(decide(Access::Write, "Bash", command("cat keys/a.pem")), Allow);
    assert_eq!(decide(Access::Read, "Bash", command("cat keys/public/a")), Allow);
    assert_eq!(decide(Access::Read, "Read", file("keys/a.pem")), Allow);
}
