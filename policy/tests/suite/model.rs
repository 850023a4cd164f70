//! An executable model of a decision. It is written from the contract, and shares no code with the library.

use super::worlds::{Author, Kind, Reply, Route, Rule, Says, Tool, World};
use super::{Behavior, Mode};

/// How a call ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub behavior: Behavior,
    /// The input that runs, or that is asked about. A call that is refused or parked has none.
    pub input: Option<Author>,
    /// The inputs that a person was shown.
    pub prompts: Vec<Author>,
}

/// The call or its part, and what has been said about it.
#[derive(Default)]
struct Action {
    input: Author,
    /// What guards have said, about any input.
    objections: Vec<Says>,
    /// The allows for the present input. A rewrite clears them.
    allows: Allows,
    /// The inputs that have been replaced.
    earlier: Vec<Author>,
}

#[derive(Default)]
struct Allows {
    guard: bool,
    classifier: bool,
    /// The input that a PermissionRequest hook was shown, and how many objections there were by then.
    approver: Option<(Author, usize)>,
    person: bool,
}

/// Who may settle an ask. Each may also settle what those before it may.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Needs {
    Nobody,
    Classifier,
    Approver,
    Person,
}

pub fn rank(author: Author) -> u8 {
    match author {
        Author::Policy => 2,
        Author::Host | Author::Person => 1,
        _ => 0,
    }
}

impl Action {
    /// Takes the rewrite in a reply, and returns whether it is a new input.
    fn rewrite(&mut self, by: Author, reply: Reply) -> bool {
        let is_new = reply.rewrites && self.input != by;
        if is_new {
            self.earlier.push(self.input);
            (self.input, self.allows) = (by, Allows::default());
        }
        is_new
    }

    /// Runs the guards: all of them at first, and later the host's and policy's on what something else wrote.
    fn guard(&mut self, world: &World) {
        let (seen, is_first) = (self.input, self.earlier.is_empty());
        let asked = world.guards().filter(|(by, _)| is_first || (rank(*by) > 0 && *by != seen));
        let replies: Vec<_> = asked.map(|(by, replies)| (by, replies.about(seen))).collect();
        let writers = replies.iter().filter(|(by, reply)| reply.rewrites && (is_first || rank(*by) > rank(seen)));
        // A call that is parked is left as it is, since its guards run again when it is resumed.
        let is_parked = replies.iter().any(|(_, reply)| reply.says == Says::Defer);
        let writer = writers.max_by_key(|(by, _)| rank(*by)).filter(|_| !is_parked);
        let is_new = writer.is_some_and(|&(by, reply)| self.rewrite(by, reply));
        for (by, reply) in replies {
            match reply.says {
                Says::Nothing => {}
                Says::Allow => self.allows.guard |= self.input == if reply.rewrites { by } else { seen },
                objection => self.objections.push(objection),
            }
        }
        if is_new {
            self.guard(world);
        }
    }

    /// Returns whether a rule of this sort matches the input that would run, an earlier one, or the host's own name.
    fn meets(&self, world: &World, rule: Rule) -> bool {
        let is_named = self.input != Author::Part && world.rule_on_name == rule;
        is_named || self.earlier.iter().chain([&self.input]).any(|&input| world.rule(input) == rule)
    }

    fn has_ground(&self, world: &World, mode: Mode) -> bool {
        let kind = world.kind(self.input);
        (world.tool == Tool::Undeclared && self.input != Author::Part)
            || kind == Kind::Reads
            || world.rule(self.input) == Rule::Allow
            || (self.allows.guard && mode != Mode::Plan)
            || (kind == Kind::Edits && matches!(mode, Mode::AcceptEdits | Mode::Auto))
            || mode == Mode::BypassPermissions
    }

    fn needs(&self, world: &World, mode: Mode) -> Needs {
        let (kind, is_call) = (world.kind(self.input), self.input != Author::Part);
        let is_unsafe = |kind| kind == Kind::Critical || (kind == Kind::Protected && mode != Mode::BypassPermissions);
        let earlier = || self.earlier.iter().filter(|_| world.tool != Tool::Write).map(|&input| world.kind(input));
        let was_unsafe = earlier().any(is_unsafe);
        let is_unmapped =
            is_call && world.tool == Tool::PartlyMapped && (world.has_restriction() || !self.earlier.is_empty());
        let changes_files = |kind| matches!(kind, Kind::Edits | Kind::Protected | Kind::Critical);
        let is_planned = mode == Mode::Plan && earlier().chain([kind]).any(changes_files);
        // A PermissionRequest hook settles what it was shown, and not what its own rewrite runs into.
        let (shown, heard) = self.allows.approver.unzip();
        let (is_unanswered, is_unseen) = (shown.is_none(), shown != Some(self.input));
        if self.allows.person {
            Needs::Nobody
        } else if self.objections.contains(&Says::Fails) || self.meets(world, Rule::Broken) || is_unmapped {
            Needs::Person
        } else if self.objections[heard.unwrap_or(0)..].contains(&Says::Ask)
            || (is_unanswered && (self.meets(world, Rule::Ask) || is_planned))
            || (is_unseen && [world.rule(self.input), world.rule_on_name][..=usize::from(is_call)].contains(&Rule::Ask))
        {
            Needs::Approver
        } else if !self.allows.classifier
            && ((is_unseen && is_unsafe(kind)) || (is_unanswered && (was_unsafe || !self.has_ground(world, mode))))
        {
            Needs::Classifier
        } else {
            Needs::Nobody
        }
    }
}

pub fn decide(world: &World) -> Outcome {
    let mode = if world.mode == Mode::Auto && world.classifier.is_none() { Mode::Default } else { world.mode };
    let inputs = [Author::Model].into_iter().chain(world.has_part.then_some(Author::Part));
    let mut actions: Vec<_> = inputs.map(|input| Action { input, ..Action::default() }).collect();
    actions.iter_mut().for_each(|action| action.guard(world));
    let (mut classifier, mut approvers) = (world.classifier.filter(|_| mode == Mode::Auto), [world.approver; 2]);
    let (mut route, mut prompts) = (world.route, Vec::new());
    let behavior = loop {
        let said = |says| actions.iter().any(|action| action.objections.contains(&says));
        let rewrites_left = |action: &Action| action.earlier.len() <= if world.has_part { 0 } else { 8 };
        if said(Says::Deny) || actions.iter().any(|action| action.meets(world, Rule::Deny) || !rewrites_left(action)) {
            break Behavior::Deny;
        } else if said(Says::Defer) {
            break Behavior::Defer;
        }
        let needs: Vec<_> = actions.iter().map(|action| action.needs(world, mode)).collect();
        let worst = *needs.iter().max().unwrap();
        if worst == Needs::Nobody {
            break Behavior::Allow;
        } else if mode == Mode::DontAsk {
            break Behavior::Deny;
        }
        if let Some(says) = classifier.take_if(|_| worst == Needs::Classifier) {
            if says == Says::Deny {
                break Behavior::Deny;
            }
            actions.iter_mut().for_each(|action| action.allows.classifier = says == Says::Allow);
        } else if let Some(at) = (0..actions.len()).find(|&at| needs[at] > Needs::Nobody && approvers[at].is_some()) {
            let action = &mut actions[at];
            let shown = action.input;
            let reply = approvers[at].take().unwrap().about(shown);
            if reply.says == Says::Deny {
                break Behavior::Deny;
            }
            let is_new = action.rewrite(Author::Approver, reply);
            action.allows.approver = (reply.says == Says::Allow).then_some((shown, action.objections.len()));
            if is_new {
                action.guard(world);
            }
        } else {
            let shown = actions[0].input;
            // The host's word stands for the first prompt only, and only for the input that it was given for.
            let reply = match (std::mem::replace(&mut route, Route::Call), world.person) {
                (Route::Authorize, _) => break Behavior::Ask,
                (Route::ApprovedAfterPause, _) => Reply::of(Says::Allow),
                (Route::ApprovedUnseen, _) if shown == Author::Model => Reply::of(Says::Allow),
                (_, None) => break Behavior::Deny,
                (_, Some(replies)) => {
                    prompts.push(shown);
                    if prompts.len() == 1 { replies.first } else { replies.later }
                }
            };
            if reply.says != Says::Allow {
                break Behavior::Deny;
            }
            let is_new = actions[0].rewrite(Author::Person, reply);
            actions.iter_mut().for_each(|action| action.allows.person = true);
            if is_new {
                actions[0].guard(world);
            }
        }
    };
    Outcome { behavior, input: (behavior <= Behavior::Ask).then_some(actions[0].input), prompts }
}
