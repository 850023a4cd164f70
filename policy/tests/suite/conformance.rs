//! `decide` against the model.

use agentcore_policy::{Answer, Next, Request, Who, decide};
use serde_json::json;

use crate::model::{self, Outcome};
use crate::setup::{STEPS, Setup, object};
use crate::worlds::{self, Author, Family, Reply, Route, Says, World, author_of};
use crate::{Behavior, Mode};

fn answer(world: &World, by: Author, Reply { says, rewrites }: Reply) -> Answer {
    let behavior = match says {
        Says::Nothing | Says::Fails => None,
        Says::Allow => Some(Behavior::Allow),
        Says::Ask => Some(Behavior::Ask),
        Says::Defer => Some(Behavior::Defer),
        Says::Deny => Some(Behavior::Deny),
    };
    let failure = (says == Says::Fails).then(|| "it crashed".into());
    Answer { behavior, reason: None, failure, rewrite: rewrites.then(|| object(world.input(by))) }
}

/// Adds up the guards' replies as a session does, since this crate takes one answer from all of them.
fn ask_guards(world: &World, who: Who, seen: Author) -> Option<Answer> {
    let outranks_writer = |by| who != Who::Recheck || model::rank(by) > model::rank(seen);
    let asked = world.guards().filter(|(by, _)| who != Who::Recheck || (*by != Author::User && *by != seen));
    let replies: Vec<_> = asked.map(|(by, replies)| (by, replies.about(seen))).collect();
    let writer = replies.iter().rfind(|(by, reply)| reply.rewrites && outranks_writer(*by)).map(|(by, _)| *by);
    let is_void = |(by, reply): &(Author, Reply)| reply.says == Says::Allow && reply.rewrites.then_some(*by) != writer;
    let answers = replies.iter().map(|own| if is_void(own) { Answer::default() } else { answer(world, own.0, own.1) });
    let all = answers.reduce(|all, own| Answer {
        behavior: all.behavior.max(own.behavior),
        failure: all.failure.or(own.failure),
        ..all
    })?;
    let writer = writer.filter(|_| all.behavior != Some(Behavior::Defer));
    Some(Answer { rewrite: writer.map(|by| object(world.input(by))), ..all })
}

fn play(world: &World) -> Outcome {
    // A session enters `auto` mode only if it has a classifier.
    let mode = if world.mode == Mode::Auto && world.classifier.is_none() { Mode::Default } else { world.mode };
    let mut setup = Setup::new(world.permissions()).in_mode(mode);
    setup.has_approvers = world.approver.is_some();
    let setup = if world.is_mapped() { setup.declaring(worlds::mapping()) } else { setup };
    let parts = Vec::from_iter(world.has_part.then(|| setup.action("Bash", world.input(Author::Part))));
    let mut request = Request::new(setup.action(world.tool_name(), world.input(Author::Model)), parts);
    let (policy, mut route, mut prompts) = (setup.policy(), world.route, Vec::new());
    for _ in 0..STEPS {
        let ruling = decide(&policy, &request);
        let behavior = ruling.behavior();
        let who = match ruling.next {
            Next::Need(who) => who,
            Next::Allow(permit) => {
                let input = json!(permit.into_input());
                let author = author_of(&input.to_string());
                assert_eq!(input, world.input_in(author, true), "{world:?}");
                return Outcome { behavior, input: Some(author), prompts };
            }
            Next::Defer | Next::Deny(_) => return Outcome { behavior, input: None, prompts },
        };
        let seen = author_of(request.action(who.action()).input().values().find_map(|own| own.as_str()).unwrap());
        let said = match who {
            Who::Guards(_) | Who::Recheck => ask_guards(world, who, seen),
            Who::Classifier => world.classifier.map(|says| answer(world, seen, Reply::of(says))),
            Who::Approvers(_) => world.approver.map(|replies| answer(world, Author::Approver, replies.about(seen))),
            Who::Person => match (std::mem::replace(&mut route, Route::Call), seen) {
                (Route::Authorize, _) => return Outcome { behavior, input: Some(seen), prompts },
                (Route::ApprovedAfterPause, _) | (Route::ApprovedUnseen, Author::Model) => {
                    Some(answer(world, Author::Person, Reply::of(Says::Allow)))
                }
                _ => world.person.map(|replies| {
                    prompts.push(seen);
                    answer(world, Author::Person, if prompts.len() == 1 { replies.first } else { replies.later })
                }),
            },
        };
        request.learn(&policy, who, said);
    }
    panic!("the call is never decided: {world:?}");
}

#[test]
fn every_small_world_is_decided_as_in_the_model() {
    for world in worlds::families().iter().flat_map(Family::all) {
        assert_eq!(play(&world), model::decide(&world), "{world:?}");
    }
}

#[test]
fn larger_worlds_are_decided_as_in_the_model() {
    for world in worlds::everything().sample(1, 3000 * worlds::scale()) {
        assert_eq!(play(&world), model::decide(&world), "{world:?}");
    }
}
