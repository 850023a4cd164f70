//! A restriction that is mistyped or cannot be read makes the calls that it was meant for ask.

use agentcore_policy::Behavior::{Allow, Ask};
use agentcore_policy::ReasonKind::BrokenRule;
use serde_json::json;

use crate::setup::{Setup, command, file, summary};

#[test]
fn it_asks_about_what_was_meant_and_about_nothing_else() {
    for (rule, tool, meant, other) in [
        ("Read(*.{pem,key})", "Read", file("server.key"), file("server.txt")),
        ("Read(.env,.env.local)", "Read", file(".env.local"), file("a")),
        ("Read(\".env\")", "Read", file(".env"), file("a")),
        ("Read($HOME/.ssh/**)", "Read", file("~/.ssh/id"), file("~/notes")),
        ("Read(/etc/**)", "Read", file("/etc/passwd"), file("/usr/a")),
        ("Bash(git push.*)", "Bash", command("git push -f"), command("git pull")),
        ("Bash(git  push *)", "Bash", command("git push -f"), command("git pull")),
        ("Bash(git push|git reset)", "Bash", command("git reset --hard"), command("git pull")),
    ] {
        let setup = Setup::denying(rule);
        assert_eq!(summary(setup.decide(tool, meant)), (Ask, vec![BrokenRule]), "{rule}");
        assert_eq!(setup.decide(tool, other).behavior(), Allow, "{rule}");
    }
}

#[test]
fn a_misspelt_tool_or_an_unreadable_rule_asks_about_every_call_of_that_tool() {
    for rule in ["bash", "Bash(git push", "Bash()"] {
        let setup = Setup::denying(rule);
        assert_eq!(summary(setup.bash("ls")), (Ask, vec![BrokenRule]), "{rule}");
        assert_eq!(setup.decide("Read", file("a")).behavior(), Allow, "{rule}");
    }
}

#[test]
fn the_reason_names_the_rule() {
    let reason = Setup::new(json!({"ask": ["Read(*.{pem,key})"]})).decide("Read", file("a.key")).reason();
    assert!(reason.unwrap().contains("Read(*.{pem,key})"));
}
