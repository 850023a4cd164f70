//! The host's own tools, and calls that have parts.

use std::sync::Arc;

use agentcore_policy::Behavior::{Allow, Ask, Deny};
use agentcore_policy::ReasonKind::{self, UnclearInput, UnmappedInput};
use agentcore_policy::{Answer, Mode, Next, Request, ToolList, Who};
use serde_json::{Value, json};

use crate::setup::{Setup, command, file, kinds, rewrites, summary};

fn declaring(permissions: Value) -> Setup {
    Setup::new(permissions).declaring(json!({
        "run_shell": {"tool": "Bash", "fields": {"cmd": "command"}, "ignore": ["risk"]},
        "save": "Write",
        "search": "WebSearch",
    }))
}

fn with_parts(setup: &Setup, tool: &str, paths: &[&str]) -> Request {
    Request::new(setup.action(tool, json!({})), paths.iter().map(|path| setup.action("Read", file(path))).collect())
}

#[test]
fn no_hook_can_approve_what_the_mapping_does_not_know_if_any_rule_restricts_the_tool() {
    let shell = || ("run_shell", json!({"cmd": "make", "workdir": "keys"}));
    let save = || ("save", json!({"file_path": "a", "content": "", "also": "b"}));
    for (permissions, (tool, input)) in [
        (json!({"deny": ["Bash(id)"]}), shell()),
        (json!({"deny": ["Read(.env)"]}), shell()),
        (json!({"ask": ["Bash"]}), shell()),
        (json!({"ask": ["run_shell"]}), shell()),
        (json!({"ask": ["Edit"]}), save()),
        (json!({"ask": ["WebSearch"]}), ("search", json!({"query": "q", "post": true}))),
    ] {
        let (behavior, kinds) = summary(declaring(permissions.clone()).approved_by_hook(tool, input));
        assert!(behavior == Ask && kinds.contains(&UnmappedInput), "{permissions}: {behavior} for {kinds:?}");
    }
}

#[test]
fn an_unknown_key_is_harmless_if_it_is_ignored_or_if_nothing_restricts_the_tool() {
    for (permissions, input) in [
        (json!({"deny": ["Bash(id)"]}), json!({"cmd": "ls", "risk": 1})),
        (json!({"deny": ["WebFetch", "Edit"], "allow": ["Bash"]}), json!({"cmd": "ls", "workdir": "keys"})),
    ] {
        assert_eq!(declaring(permissions).decide("run_shell", input).behavior(), Allow);
    }
}

#[test]
fn a_guard_that_rewrites_an_unknown_key_away_has_still_not_seen_what_it_meant() {
    let setup = declaring(json!({}));
    let request = setup.request("run_shell", json!({"cmd": "ls", "workdir": "keys"}));
    assert_eq!(
        summary(setup.settle(request, &[(Who::Guards(0), rewrites(command("pwd")))])),
        (Ask, vec![UnmappedInput])
    );
}

#[test]
fn a_guard_may_have_judged_another_file_if_the_path_climbs_out_of_a_link() {
    let setup = Setup::new(json!({})).in_mode(Mode::BypassPermissions);
    let guarded =
        |tool, input| summary(setup.settle(setup.request(tool, input), &[(Who::Guards(0), Answer::default())]));
    assert_eq!(guarded("Read", file("link/../a")), (Ask, vec![UnclearInput]));
    assert_eq!(guarded("Read", file("link/file")), (Allow, vec![]));
    assert_eq!(guarded("Bash", command("cat link/../a")), (Allow, vec![]));
    assert_eq!(setup.decide("Read", file("link/../a")).behavior(), Allow);
}

#[test]
fn a_denial_names_the_part_that_was_refused() {
    let setup = Setup::new(json!({"deny": ["Read(.env)"], "ask": ["Read(a)"]}));
    assert!(matches!(setup.settle(with_parts(&setup, "bundle", &["a", ".env", "b"]), &[]).next, Next::Deny(2)));
}

#[test]
fn a_list_of_tools_judges_each_part_and_any_call_that_it_could_name() {
    let mut setup = Setup::new(json!({})).in_mode(Mode::BypassPermissions);
    setup.tool_lists = vec![Arc::new(ToolList::new(vec![setup.rule("Read(src/**)", Allow)], "its tools".into()))];
    for (tool, paths, is_listed) in [
        ("bundle", &["src/a"][..], true),
        ("bundle", &["src/a", "keys/a.pem"], false),
        ("bundle", &[], false),
        ("WebSearch", &["src/a"], false),
        ("mcp__files__bundle", &["src/a"], false),
    ] {
        let ruling = setup.settle(with_parts(&setup, tool, paths), &[]);
        let expected = if is_listed { (Allow, vec![]) } else { (Deny, vec![ReasonKind::ToolList]) };
        assert_eq!((ruling.behavior(), kinds(&ruling)), expected, "{tool} with {paths:?}");
    }
}
