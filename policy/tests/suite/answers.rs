//! Who is asked, and what each answer settles, where the model's worlds do not reach.

use agentcore_policy::Behavior::{Allow, Ask, Defer, Deny};
use agentcore_policy::ReasonKind::{FailedHook, NeedsPerson, NoRule, Question};
use agentcore_policy::{Answer, Mode, Next, Request, Who, decide};
use serde_json::json;

use crate::setup::{Setup, command, file, rewrites, says, summary};

#[test]
fn the_guards_of_each_action_speak_in_turn_until_one_denies() {
    let setup = Setup::new(json!({}));
    let (policy, read) = (setup.policy(), || setup.action("Read", file("a")));
    let mut request = Request::new(read(), vec![read(), read()]);
    for (position, behavior) in [Ask, Deny].into_iter().enumerate() {
        assert!(matches!(decide(&policy, &request).next, Next::Need(who) if who == Who::Guards(position)));
        request.learn(&policy, Who::Guards(position), Some(says(behavior)));
    }
    assert!(matches!(decide(&policy, &request).next, Next::Deny(1)));
}

#[test]
fn only_a_guard_can_ask_or_defer() {
    let mut setup = Setup::new(json!({})).in_mode(Mode::Auto);
    setup.has_approvers = true;
    for by in [Who::Classifier, Who::Approvers(0)] {
        for behavior in [Ask, Defer] {
            let ruling = setup.settle(setup.request("Bash", command("make")), &[(by, says(behavior))]);
            assert_eq!(summary(ruling), (Ask, vec![NoRule]), "{by:?} says {behavior}");
        }
    }
}

#[test]
fn one_request_hook_cannot_allow_what_another_gave_no_verdict_on() {
    let mut setup = Setup::new(json!({}));
    setup.has_approvers = true;
    let answer = Answer { failure: Some("it crashed".into()), ..says(Allow) };
    let ruling = setup.settle(setup.request("Bash", command("make")), &[(Who::Approvers(0), answer)]);
    assert_eq!(summary(ruling), (Ask, vec![FailedHook]));
}

#[test]
fn the_classifiers_allow_ends_with_auto_mode() {
    let setup = Setup::new(json!({})).in_mode(Mode::Auto);
    let mut request = setup.request("Bash", command("make"));
    request.learn(&setup.policy(), Who::Guards(0), None);
    request.learn(&setup.policy(), Who::Classifier, Some(says(Allow)));
    assert_eq!(decide(&setup.policy(), &request).behavior(), Allow);
    assert_eq!(decide(&setup.in_mode(Mode::Default).policy(), &request).behavior(), Ask);
}

#[test]
fn a_guard_answers_a_question_only_by_writing_the_answer_into_the_input() {
    let (setup, asked) = (Setup::new(json!({})).in_mode(Mode::BypassPermissions), json!({"questions": ["Why?"]}));
    let guarded =
        |answer| summary(setup.settle(setup.request("AskUserQuestion", asked.clone()), &[(Who::Guards(0), answer)]));
    assert_eq!(guarded(says(Allow)), (Ask, vec![Question]));
    assert_eq!(guarded(rewrites(json!({"questions": ["Why?"], "answers": ["Because."]}))), (Allow, vec![]));
    assert_eq!(setup.approved_by_hook("AskUserQuestion", asked).behavior(), Allow);
}

#[test]
fn a_tool_that_needs_a_person_takes_a_request_hooks_word_and_not_a_guards() {
    let mut setup = Setup::new(json!({"allow": ["mcp__bank"]})).in_mode(Mode::BypassPermissions);
    setup.info.needs_person = true;
    let guarded = setup.settle(setup.request("mcp__bank__pay", json!({})), &[(Who::Guards(0), says(Allow))]);
    assert_eq!(summary(guarded), (Ask, vec![NeedsPerson]));
    assert_eq!(setup.approved_by_hook("mcp__bank__pay", json!({})).behavior(), Allow);
}

#[test]
fn in_plan_mode_a_guard_can_allow_only_what_changes_nothing() {
    let setup = Setup::new(json!({})).in_mode(Mode::Plan);
    let guarded = |tool, input| setup.settle(setup.request(tool, input), &[(Who::Guards(0), says(Allow))]).behavior();
    assert_eq!([guarded("Read", file("/work/other/a")), guarded("Bash", command("make"))], [Allow, Ask]);
}
