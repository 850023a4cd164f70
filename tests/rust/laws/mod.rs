//! Whole sessions against the model of a decision, and the laws that hold in every world.

#[path = "../../../policy/tests/suite/model.rs"]
mod model;
mod stage;
#[expect(dead_code, reason = "only the policy crate is quick enough to go through every world")]
#[path = "../../../policy/tests/suite/worlds.rs"]
mod worlds;

use agentcore::Behavior::{Allow, Ask, Defer, Deny};
use agentcore::{Behavior, Mode, ReasonKind};

use self::stage::{Played, Stage, starts_processes};
use self::worlds::{AUTHORS, Author, GUARDS, Kind, Replies, Reply, Route, Rule, Says, Tool, World};

/// A world with command hooks costs about as much as this many without.
const PROCESS_COST: usize = 10;

/// Draws from each family until `budget` is spent on it. A world without command hooks costs 1.
fn sample(seed: u64, budget: usize) -> Vec<World> {
    let (budget, mut all) = (budget * worlds::scale(), Vec::new());
    for family in worlds::families().into_iter().chain([worlds::everything(), worlds::everything()]) {
        let mut spent = 0;
        all.extend(family.sample(seed + all.len() as u64, budget).take_while(|world| {
            spent += if starts_processes(world) { PROCESS_COST } else { 1 };
            spent <= budget
        }));
    }
    all
}

fn always(says: Says) -> Option<Replies> {
    Some(Replies { first: Reply::of(says), later: Reply::of(says) })
}

/// Returns one of `choices`, and another for the next world.
fn pick<T>(mut choices: Vec<T>, turn: usize) -> Option<T> {
    turn.checked_rem(choices.len()).map(|at| choices.swap_remove(at))
}

/// Returns the world with one more guard, for each place that is free.
fn with_guard(world: &World, says: Says) -> impl Iterator<Item = World> {
    (0..GUARDS.len()).filter(|at| world.guards[*at].is_none()).map(move |at| {
        let mut world = world.clone();
        world.guards[at] = always(says);
        world
    })
}

/// A call that is parked does not run, any more than one that is denied.
fn strictness(played: &Played) -> Behavior {
    played.outcome.behavior.min(Defer)
}

/// An ask takes the call away from the classifier, so a person may then allow what it would have refused.
fn classifier_refuses(world: &World) -> bool {
    world.classifier == Some(Says::Deny)
}

#[test]
fn a_session_decides_as_the_model_does() {
    let stage = Stage::new();
    for world in sample(1, 600) {
        let (played, expected) = (stage.play(&world), model::decide(&world));
        // When a parked call is resumed, a guard may be shown its own rewrite for the first time, and refuse it.
        if played.before_pause.as_ref().is_some_and(|decision| decision.behavior == Defer) {
            assert_eq!((strictness(&played), expected.behavior), (Defer, Defer), "{world:?}");
        } else {
            assert_eq!(played.outcome, expected, "{world:?}");
        }
    }
}

#[test]
fn a_hook_that_says_nothing_changes_nothing() {
    let stage = Stage::new();
    // The one exception: a guard cannot be shown an input that the mapping does not know, so the call asks.
    for (turn, world) in sample(2, 50).into_iter().filter(|world| world.tool != Tool::PartlyMapped).enumerate() {
        let with_approver =
            world.approver.is_none().then(|| World { approver: always(Says::Nothing), ..world.clone() });
        let Some(watched) = pick(with_guard(&world, Says::Nothing).chain(with_approver).collect(), turn) else {
            continue;
        };
        let [before, after] = [&world, &watched].map(|world| {
            let Played { outcome, decision, ran, denials, has_grant, .. } = stage.play(world);
            let kinds: Vec<_> = decision.reasons.iter().map(|reason| reason.kind).collect();
            (outcome, kinds, decision.suggestions, ran, denials, has_grant)
        });
        assert_eq!(before, after, "{world:?}\n{watched:?}");
    }
}

#[test]
fn a_restriction_never_loosens_a_decision() {
    let stage = Stage::new();
    for (turn, world) in sample(3, 50).into_iter().filter(|world| !classifier_refuses(world)).enumerate() {
        let world = World { route: Route::Authorize, ..world };
        let objections = [Says::Ask, Says::Defer, Says::Deny, Says::Fails];
        let mut stricter: Vec<_> = objections.into_iter().flat_map(|says| with_guard(&world, says)).collect();
        for input in AUTHORS.into_iter().filter(|input| world.rule(*input) == Rule::None) {
            stricter.extend([Rule::Ask, Rule::Deny, Rule::Broken].map(|rule| {
                let mut world = world.clone();
                world.inputs[input as usize].1 = rule;
                world
            }));
        }
        let Some(stricter) = pick(stricter, turn) else { continue };
        assert!(strictness(&stage.play(&stricter)) >= strictness(&stage.play(&world)), "{world:?}\n{stricter:?}");
    }
}

#[test]
fn a_mapping_or_a_part_lifts_no_restriction() {
    let stage = Stage::new();
    for (turn, world) in sample(4, 60).into_iter().filter(|world| !classifier_refuses(world)).enumerate() {
        let plain = World { has_part: false, rule_on_name: Rule::None, route: Route::Authorize, ..world.clone() };
        let mut dressed = vec![World { has_part: true, ..plain.clone() }];
        if plain.tool == Tool::Bash {
            dressed.extend([Tool::Mapped, Tool::PartlyMapped].map(|tool| World { tool, ..plain.clone() }));
        }
        let (before, dressed) = (stage.play(&plain), pick(dressed, turn).unwrap());
        // Parts do stand in for the rule that an undeclared tool lacks.
        let lacks_only_a_rule = before.decision.reasons.iter().any(|reason| reason.kind == ReasonKind::NoRule);
        if plain.tool != Tool::Undeclared || (!lacks_only_a_rule && plain.approver.is_none()) {
            assert!(strictness(&stage.play(&dressed)) >= strictness(&before), "{plain:?}\n{dressed:?}");
        }
    }
}

#[test]
fn a_resumed_call_gives_what_a_fresh_one_gives_and_runs_no_hook_twice() {
    let stage = Stage::new();
    for world in sample(5, 80) {
        let [fresh, resumed] =
            [Route::Call, Route::CallAfterPause].map(|route| stage.play(&World { route, ..world.clone() }));
        assert_eq!((strictness(&resumed), &resumed.ran), (strictness(&fresh), &fresh.ran), "{world:?}");
        // A hook that defers means to be asked again, along with those that were asked with it.
        if world.guards().any(|(_, own)| [own.first.says, own.later.says].contains(&Says::Defer)) {
            continue;
        }
        let mut once_each = fresh.hook_runs.clone();
        once_each.dedup();
        assert_eq!(resumed.hook_runs, once_each, "{world:?}");
        let [fresh, resumed] = [fresh, resumed].map(|Played { outcome, decision, classifier_runs, .. }| {
            (outcome, decision.reasons, decision.input, classifier_runs)
        });
        assert_eq!(resumed, fresh, "{world:?}");
    }
}

#[test]
fn a_denied_call_stores_no_grant_and_is_announced_exactly_once() {
    let (stage, mut grants) = (Stage::new(), 0);
    for world in sample(6, 150) {
        let Played { outcome, denials, has_grant, .. } = stage.play(&world);
        assert_eq!(denials, usize::from(outcome.behavior == Deny), "{world:?}");
        assert!(!has_grant || outcome.behavior == Allow, "{world:?}");
        grants += usize::from(has_grant);
    }
    assert!(grants > 0);
}

#[test]
fn what_runs_is_exactly_the_input_that_was_approved() {
    let (stage, mut runs) = (Stage::new(), 0);
    for mut world in sample(7, 150) {
        // No rule or mode allows anything here, so only an approval can.
        world.inputs = world.inputs.map(|(_, rule)| (Kind::Plain, if rule == Rule::Allow { Rule::None } else { rule }));
        world.route = if world.route == Route::Authorize { Route::Call } else { world.route };
        let world = World { mode: Mode::Default, has_part: false, ..world };
        let played = stage.play(&world);
        let Some(input) = played.outcome.input else {
            assert!(played.ran.is_empty(), "{world:?}");
            continue;
        };
        assert_eq!(played.ran, [world.input_in(input, true)], "{world:?}");
        assert!(approved_inputs(&world, &played).contains(&input), "{world:?}\n{played:?}");
        for (guard, _) in world.guards().filter(|(by, _)| *by != Author::User && *by != input) {
            assert!(played.hook_runs.contains(&(guard, input)), "{guard:?} has not seen it: {world:?}");
        }
        runs += 1;
    }
    assert!(runs > 0);
}

/// Returns each input that somebody said yes to, or wrote along with a yes.
fn approved_inputs(world: &World, played: &Played) -> Vec<Author> {
    let hooks = || world.guards().chain(world.approver.map(|replies| (Author::Approver, replies)));
    let of_hooks = played
        .hook_runs
        .iter()
        .map(|&(by, seen)| (by, seen, hooks().find(|(hook, _)| *hook == by).unwrap().1.about(seen)));
    let of_person = played.outcome.prompts.iter().enumerate().map(|(turn, &seen)| {
        let Replies { first, later } = world.person.unwrap();
        (Author::Person, seen, if turn == 0 { first } else { later })
    });
    let by_word = match (world.route, &played.before_pause) {
        (Route::ApprovedUnseen, _) => Some(Author::Model),
        (Route::ApprovedAfterPause, Some(shown)) if shown.behavior == Ask => {
            Some(worlds::author_of(&serde_json::json!(shown.input).to_string()))
        }
        _ => None,
    };
    let allows = of_hooks.chain(of_person).filter(|(.., reply)| reply.says == Says::Allow);
    allows.map(|(by, seen, reply)| if reply.rewrites { by } else { seen }).chain(by_word).collect()
}
