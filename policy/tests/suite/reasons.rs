//! What a decision says besides its verdict.

use agentcore_policy::Behavior::{Allow, Ask, Defer, Deny};
use agentcore_policy::ReasonKind::*;
use agentcore_policy::limits::REASONS_OF_A_KIND;
use agentcore_policy::{Answer, Behavior, Mode, Request, Ruling, Who};
use serde_json::{Value, json};

use crate::setup::{Setup, command, file, kinds, says, summary};

/// Decides `make` in a session that has every kind of party, of which one answers.
fn answered(by: Who, answer: Answer) -> Ruling {
    let mut setup = Setup::new(json!({})).in_mode(Mode::Auto);
    setup.has_approvers = true;
    setup.settle(setup.request("Bash", command("make")), &[(by, answer)])
}

fn because(behavior: Behavior) -> Answer {
    Answer { reason: Some("I said so".into()), ..says(behavior) }
}

#[test]
fn every_reason_is_listed_with_the_worst_first_and_one_on_each_line() {
    let ruling = Setup::new(json!({"ask": ["Bash(git push *)"]})).bash("git push; rmdir .");
    assert_eq!(kinds(&ruling), [CriticalRemoval, AskRule, NoRule]);
    let messages: Vec<_> = ruling.reasons.iter().map(|reason| &*reason.message).collect();
    assert_eq!(ruling.reason(), Some(messages.join("\n")));
    assert_eq!(Setup::new(json!({})).bash("ls").reason(), None);
}

#[test]
fn a_denial_gives_only_the_reasons_to_deny() {
    let ruling = Setup::new(json!({"ask": ["Bash(make)"], "deny": ["Bash(id)"]})).bash("make; id");
    assert!(ruling.reason().unwrap().starts_with("Permission to use Bash with command make; id has been denied."));
    assert_eq!(summary(ruling), (Deny, vec![DenyRule]));
}

#[test]
fn an_answer_is_given_in_its_authors_words_and_under_its_authors_kind() {
    for (by, behaviors, kind) in [
        (Who::Guards(0), &[Allow, Defer, Deny][..], Hook),
        (Who::Approvers(0), &[Allow, Deny], Hook),
        (Who::Classifier, &[Allow, Deny], Classifier),
        (Who::Person, &[Allow, Deny], Person),
    ] {
        for &behavior in behaviors {
            let ruling = answered(by, because(behavior));
            assert_eq!(ruling.reason().as_deref(), Some("I said so"), "{by:?}");
            assert_eq!(summary(ruling), (behavior, vec![kind]), "{by:?}");
        }
    }
}

#[test]
fn a_refusal_without_words_says_who_refused() {
    for (by, name) in [(Who::Guards(0), "hook"), (Who::Classifier, "classifier"), (Who::Person, "user")] {
        assert!(answered(by, says(Deny)).reason().unwrap().contains(name), "{by:?}");
    }
}

#[test]
fn a_call_that_nobody_can_approve_is_denied_and_says_why() {
    let mut never_prompts = Setup::new(json!({}));
    never_prompts.switches.denies_instead_of_prompting = true;
    let failure = Answer { failure: Some("the window closed".into()), ..Answer::default() };
    for (ruling, cause) in [
        (Setup::new(json!({})).in_mode(Mode::DontAsk).bash("make"), "dontAsk"),
        (never_prompts.bash("make"), "denyInsteadOfPrompting"),
        (answered(Who::Person, failure), "the window closed"),
        (answered(Who::Person, Answer::default()), "nobody to ask"),
    ] {
        assert!(ruling.reasons[0].message.contains(cause) && ruling.suggestions.is_empty(), "{ruling:?}");
        assert_eq!(summary(ruling), (Deny, vec![CannotAsk, NoRule]));
    }
}

#[test]
fn reasons_do_not_repeat_and_each_kind_has_its_own_limit() {
    let setup = Setup::new(json!({"ask": ["Write"]}));
    let ruling = |paths: Vec<String>| {
        let parts = paths.iter().map(|path| setup.action("Write", file(path))).collect();
        setup.settle(Request::new(setup.action("bundle", json!({})), parts), &[])
    };
    let counts =
        |ruling: Ruling| [AskRule, NoRule].map(|kind| ruling.reasons.iter().filter(|own| own.kind == kind).count());
    assert_eq!(counts(ruling(vec!["a".into(); 3])), [1, 1]);
    assert_eq!(counts(ruling((0..20).map(|name| name.to_string()).collect())), [1, REASONS_OF_A_KIND]);
}

#[test]
fn the_trace_names_the_rules_that_mattered() {
    let setup = Setup::new(json!({"allow": ["Bash(make *)", "Bash(npm *)"], "ask": ["Bash(id)"]}));
    let mut trace: Vec<_> = setup.bash("make all; id").trace.into_iter().map(|own| (own.text, own.behavior)).collect();
    trace.sort();
    assert_eq!(trace, [("Bash(id)".into(), Some(Ask)), ("Bash(make *)".into(), Some(Allow))]);
}

#[test]
fn a_rule_is_suggested_once_and_only_if_it_would_allow_the_call() {
    let suggested = |setup: &Setup| -> Vec<Value> {
        let build = || setup.action("Bash", command("npm run build --x"));
        let ruling = setup.settle(Request::new(build(), vec![build()]), &[]);
        ruling.suggestions.iter().map(|update| json!(update)["rules"].clone()).collect()
    };
    let mut setup = Setup::new(json!({}));
    assert_eq!(suggested(&setup), [json!([{"toolName": "Bash", "ruleContent": "npm run build *"}])]);
    assert!(suggested(&Setup::new(json!({"ask": ["Bash(npm *)"]}))).is_empty());
    setup.switches.managed_rules_only = true;
    assert!(suggested(&setup).is_empty());
}
