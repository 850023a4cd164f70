//! Which calls a rule covers: as an allow, as a restriction, and as a hook's `if`.

use std::path::Path;

use agentcore_policy::Behavior::{Allow, Ask, Deny};
use agentcore_policy::ReasonKind::{AskRule, PossibleRule, UnclearInput};
use agentcore_policy::{Behavior, Condition, Coverage, Mode, lower};
use serde_json::{Value, json};

use crate::setup::{PROJECT, Setup, command, file, summary};

#[track_caller]
fn expect(setup: impl Fn(&str) -> Setup, cases: &[(&str, &str, Value, Behavior)]) {
    for (rule, tool, input, behavior) in cases {
        assert_eq!(setup(rule).decide(tool, input.clone()).behavior(), *behavior, "{rule} on {tool} {input}");
    }
}

fn allowing(rule: &str) -> Setup {
    Setup::new(json!({"allow": [rule]}))
}

#[test]
fn an_allow_rule_covers_only_the_commands_that_it_surely_means() {
    for (rule, line, behavior) in [
        ("Bash(npm run build)", "npm run build", Allow),
        ("Bash(npm run build)", "npm run build --watch", Ask),
        ("Bash(npm run build)", "npm  run build", Ask),
        ("Bash(npm run build)", "npm run build && ls", Allow),
        ("Bash(make *)", "make", Allow),
        ("Bash(make *)", "make  all", Allow),
        ("Bash(make *)", "makedepend", Ask),
        ("Bash(make *)", "make all && npm test", Ask),
        ("Bash(make *)", "/bin/make all", Ask),
        ("Bash(* --help *)", "tool --help x", Allow),
        ("Bash(make && npm test)", "make && npm test", Allow),
        ("Bash(make * && npm test)", "make all && npm test", Ask),
        ("Bash(find *)", "find src -delete", Ask),
        ("Bash(find src -delete)", "find src -delete && ls", Allow),
    ] {
        assert_eq!(allowing(rule).bash(line).behavior(), behavior, "{rule} on {line}");
    }
}

#[test]
fn an_allow_rule_sees_past_a_harmless_wrapper_and_is_never_for_the_wrapper_alone() {
    for (rule, line, behavior) in [
        ("Bash(make *)", "timeout 5 make all", Allow),
        ("Bash(make *)", "CI=1 make all", Allow),
        ("Bash(make *)", "DEBUG=1 make all", Ask),
        ("Bash(make *)", "sudo make all", Ask),
        ("Bash(timeout 5 make *)", "timeout 5 make all", Allow),
        ("Bash(DEBUG=1 make *)", "DEBUG=1 make all", Allow),
        ("Bash(timeout *)", "timeout 5 make all", Ask),
        ("Bash(timeout 5 *)", "timeout 5 make all", Ask),
        ("Bash(DEBUG=1 *)", "DEBUG=1 make all", Ask),
    ] {
        assert_eq!(allowing(rule).bash(line).behavior(), behavior, "{rule} on {line}");
    }
}

#[test]
fn a_deny_rule_covers_any_part_of_a_line_and_sees_past_any_wrapper() {
    for (rule, line, behavior) in [
        ("Bash(git push *)", "git push", Deny),
        ("Bash(git push *)", "make && git push -f", Deny),
        ("Bash(git push *)", "sudo /usr/bin/git push", Deny),
        ("Bash(git push *)", "git pull", Allow),
        ("Bash(git push)", "git push -f", Allow),
        ("Bash(make && npm test)", "make && npm test", Deny),
        ("Bash(make * test)", "make all && npm test", Allow),
        ("Bash(curl * | tee *)", "curl a | wc", Allow),
    ] {
        assert_eq!(Setup::denying(rule).bash(line).behavior(), behavior, "{rule} on {line}");
    }
}

#[test]
fn a_deny_rule_that_may_match_asks_even_in_bypass() {
    for (rule, line) in [
        ("Bash(git push *)", "git $ACTION"),
        ("Bash(git push *)", "eval $LINE"),
        ("Bash(curl * | tee *)", "curl a | tee b"),
        ("Read(.env)", "cat $FILE"),
        ("Read(.env)", "eval $LINE"),
        ("Edit(/keys/a.pem)", "eval $LINE"),
        ("Edit(/keys/a.pem)", "rm -r keys"),
    ] {
        assert_eq!(summary(Setup::denying(rule).bash(line)), (Ask, vec![PossibleRule]), "{rule} on {line}");
    }
}

#[test]
fn a_deny_rule_about_something_else_does_not_ask() {
    for (rule, line) in [
        ("Bash(git push *)", "make $TARGET"),
        ("Bash(git push *)", "cat $FILE"),
        ("PowerShell(git push *)", "eval $LINE"),
        ("WebFetch(domain:a.test)", "eval $LINE"),
        ("Edit(/keys/a.pem)", "cat $FILE"),
        ("Edit(/keys/a.pem)", "rm -r src"),
        ("Edit(/keys/a.pem)", "touch keys"),
        ("Read(/keys/a.pem)", "ls keys"),
    ] {
        assert_eq!(Setup::denying(rule).bash(line).behavior(), Allow, "{rule} on {line}");
    }
}

#[test]
fn an_ask_rule_that_matches_does_not_hide_a_deny_rule_that_may() {
    for (ask, deny, line) in
        [("Bash(git *)", "Bash(git push *)", "git $ACTION"), ("Edit(/keys)", "Edit(/keys/a.pem)", "rm -r keys")]
    {
        let ruling = Setup::new(json!({"ask": [ask], "deny": [deny]})).approved_by_hook("Bash", command(line));
        assert_eq!(ruling.behavior(), Ask, "{line}");
        assert!(summary(ruling).1.starts_with(&[AskRule, PossibleRule]), "{line}");
    }
}

#[test]
fn a_rule_for_bash_covers_monitor_and_no_other_shell() {
    expect(
        allowing,
        &[
            ("Bash(make *)", "Monitor", command("make"), Allow),
            ("Bash(make *)", "PowerShell", command("make"), Ask),
            ("Monitor(make *)", "Monitor", command("make"), Allow),
            ("Monitor(make *)", "Bash", command("make"), Ask),
        ],
    );
    expect(
        Setup::denying,
        &[
            ("Bash", "Monitor", command("make"), Deny),
            ("Bash(make *)", "Monitor", command("make"), Deny),
            ("Monitor(make *)", "Bash", command("make"), Deny),
            ("Bash(make *)", "PowerShell", command("make"), Allow),
        ],
    );
}

#[test]
fn a_parameter_rule_tests_one_scalar_field_of_its_own_tool() {
    let agent = |model: Value| json!({"prompt": "p", "model": model});
    expect(
        Setup::denying,
        &[
            ("Agent(model:opus)", "Agent", agent(json!("opus")), Deny),
            ("Agent(model:opus)", "Agent", agent(json!("haiku")), Allow),
            ("Agent(model:opus)", "WebSearch", agent(json!("opus")), Allow),
            ("Agent(model:*)", "Agent", agent(json!(4)), Deny),
            ("Agent(model:*)", "Agent", json!({"prompt": "p"}), Allow),
            ("Agent(model:*)", "Agent", agent(json!(null)), Allow),
            ("Agent(model:*)", "Agent", agent(json!(["opus"])), Allow),
            ("Agent(model:*)", "Agent", agent(json!({"name": "opus"})), Allow),
            ("Bash(run_in_background:true)", "Bash", json!({"command": "make", "run_in_background": true}), Deny),
        ],
    );
}

#[test]
fn a_rule_on_a_name_is_for_its_own_tool() {
    let agent = |name| json!({"prompt": "p", "subagent_type": name});
    expect(
        Setup::denying,
        &[
            ("Agent(Explore)", "Agent", agent("Explore"), Deny),
            ("Agent(Explore)", "Task", agent("Explore"), Deny),
            ("Agent(Explore)", "Agent", agent("Plan"), Allow),
            ("Agent(deploy)", "Skill", json!({"skill": "deploy"}), Allow),
            ("Skill(dep *)", "Skill", json!({"skill": "dep-x"}), Deny),
        ],
    );
}

#[test]
fn a_skill_is_restricted_by_any_of_its_names_and_allowed_only_by_its_own() {
    let decide = |list: &str, name: &str| {
        let mut setup = Setup::new(json!({list: [format!("Skill({name})")]}));
        (setup.info.skill, setup.info.aliases) = (Some(("ops:deploy".into(), true)), vec!["ship".into()]);
        setup.decide("Skill", json!({"skill": "deploy"})).behavior()
    };
    let names = ["ops:deploy", "deploy", "ship", "other"];
    assert_eq!(names.map(|name| decide("deny", name)), [Deny, Deny, Deny, Ask]);
    assert_eq!(names.map(|name| decide("allow", name)), [Allow, Ask, Ask, Ask]);
}

#[test]
fn a_rule_on_a_domain_covers_that_host_only() {
    let url = |host| json!({"url": format!("https://{host}/page")});
    let cases = |yes, no| {
        [
            ("WebFetch(domain:a.test)", "WebFetch", url("A.test"), yes),
            ("WebFetch(domain:a.test)", "WebFetch", url("www.a.test"), no),
            ("WebFetch(domain:*.a.test)", "WebFetch", url("x.www.a.test"), yes),
            ("WebFetch(domain:*.a.test)", "WebFetch", url("a.test"), no),
        ]
    };
    expect(allowing, &cases(Allow, Ask));
    expect(Setup::denying, &cases(Deny, Allow));
}

#[test]
fn allowing_an_edit_allows_a_read_and_denying_a_read_denies_an_edit() {
    let outside = || file("/work/other/a");
    expect(
        allowing,
        &[
            ("Edit(//work/other/**)", "Write", outside(), Allow),
            ("Edit(//work/other/**)", "Read", outside(), Allow),
            ("Read(//work/other/**)", "Read", outside(), Allow),
            ("Read(//work/other/**)", "Write", outside(), Ask),
            ("Read(//work/another/**)", "Read", outside(), Ask),
        ],
    );
    expect(
        Setup::denying,
        &[
            ("Read(.env)", "Read", file("src/.env"), Deny),
            ("Read(.env)", "Write", file(".env"), Deny),
            ("Read(.env)", "Bash", command("cat .env"), Deny),
            ("Read(.env)", "Read", file(".envoy"), Allow),
            ("Edit(.env)", "Write", file(".env"), Deny),
            ("Edit(.env)", "Read", file(".env"), Allow),
        ],
    );
    let asking = Setup::new(json!({"ask": ["Read(.env)"]})).in_mode(Mode::AcceptEdits);
    assert_eq!(["Read", "Write"].map(|tool| asking.decide(tool, file(".env")).behavior()), [Ask, Allow]);
}

#[test]
fn a_path_rule_on_a_search_tool_restricts_that_tool_alone() {
    let search = || json!({"pattern": "x", "path": "keys"});
    expect(
        Setup::denying,
        &[("Grep(keys)", "Grep", search(), Deny), ("Grep(keys)", "Read", file("keys/a.pem"), Allow)],
    );
}

#[test]
fn an_allow_needs_both_ends_of_a_link_and_a_deny_needs_either() {
    let read = |permissions| Setup::new(permissions).decide("Read", file("link/file")).behavior();
    let ends = ["Read(link/**)", "Read(//work/other/**)"];
    assert_eq!(ends.map(|end| read(json!({"allow": [end]}))), [Ask, Ask]);
    assert_eq!(read(json!({"allow": ends})), Allow);
    assert_eq!(ends.map(|end| read(json!({"allow": ends, "deny": [end]}))), [Deny, Deny]);
}

#[test]
fn an_exemption_frees_only_its_own_file() {
    let setup = Setup::new(json!({"deny": ["Read(*.key)", "Read(!ok.key)"]}));
    assert_eq!(["ok.key", "a.key"].map(|path| setup.decide("Read", file(path)).behavior()), [Allow, Deny]);
}

#[test]
fn an_input_that_cannot_be_read_may_match_any_rule_for_its_tool() {
    for (rule, tool, input, may_match) in [
        ("Bash(git push *)", "Bash", json!({}), true),
        ("Bash(run_in_background:true)", "Monitor", json!({}), true),
        ("Read(.env)", "Bash", json!({}), true),
        ("Read(.env)", "Write", json!({}), true),
        ("Read(.env)", "Grep", json!({"path": 1}), true),
        ("WebFetch(domain:a.test)", "WebFetch", json!({}), true),
        ("Read(.env)", "WebFetch", json!({}), false),
        ("Edit(.env)", "Read", json!({}), false),
        ("Edit(.env)", "Grep", json!({"path": 1}), false),
        ("Bash(git push *)", "Read", json!({}), false),
    ] {
        let kinds = if may_match { vec![PossibleRule, UnclearInput] } else { vec![UnclearInput] };
        assert_eq!(summary(Setup::denying(rule).decide(tool, input)), (Ask, kinds), "{rule} on {tool}");
    }
}

#[test]
fn a_hook_runs_if_its_condition_may_match_and_allows_only_what_that_covers_whole() {
    for (condition, tool, input, coverage) in [
        ("Bash(git *)", "Bash", command("git push"), Coverage::Whole),
        ("Bash(git *)", "Bash", command("git push | head -5"), Coverage::Whole),
        ("Bash(git *)", "Bash", command("git push && make"), Coverage::Some),
        ("Bash(git *)", "Bash", command("A=1 git push"), Coverage::Some),
        ("Bash(git *)", "Bash", command("make"), Coverage::Nothing),
        ("Bash(git push *)", "Bash", command("make"), Coverage::Nothing),
        ("Bash(git push *)", "Bash", command("echo $(date)"), Coverage::Some),
        ("Bash(rm *)", "Bash", command("echo $(date)"), Coverage::Nothing),
        ("Bash(make * test)", "Bash", command("make all && npm test"), Coverage::Some),
        ("Edit(src/**)", "Edit", file("src/main.c"), Coverage::Whole),
        ("Edit(src/**)", "Edit", file("keys/src/main.c"), Coverage::Nothing),
        ("Read(src/**)", "Read", file("src/main.c"), Coverage::Whole),
        ("WebFetch(domain:a.test)", "WebFetch", json!({"url": "https://a.test"}), Coverage::Whole),
        ("WebFetch(domain:a.test)", "WebFetch", json!({"url": "https://b.test"}), Coverage::Nothing),
    ] {
        let setup = Setup::new(json!({}));
        let (policy, action) = (setup.policy(), setup.action(tool, input.clone()));
        let parsed = Condition::parse(condition, Path::new(PROJECT), &setup.anchors).unwrap();
        assert_eq!(parsed.coverage(&lower(&policy, &action)), coverage, "{condition} on {input}");
    }
}
