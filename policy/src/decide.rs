//! The one place where rules, safety checks, the mode and the answers of hooks and people add up to a verdict.

use std::collections::BTreeSet;

use crate::effect::{Effect, Unknown};
use crate::findings::{Findings, Objection};
use crate::permit::Ground;
use crate::request::Fact;
use crate::{
    Action, Answer, Behavior, JudgedPath, Lowered, Mode, PermissionUpdate, Permit, Policy, Reason, ReasonKind, Request,
    TraceEntry, Who, grounds, limits, lower, restrictions, safety, sandbox,
};

/// What to do next about a call.
#[derive(Debug)]
pub enum Next {
    /// Ask this party, give the answer to [`Request::learn`], and decide again.
    Need(Who),
    /// The call may run.
    Allow(Permit),
    /// A hook wants the call parked.
    Defer,
    /// The call must not run. The number is the position of the action that was refused.
    Deny(usize),
}

/// The result of [`decide`].
#[derive(Debug)]
pub struct Ruling {
    /// The verdict, or the fact that is missing.
    pub next: Next,
    /// Why the call is allowed, asked about or refused, the worst reason first.
    pub reasons: Vec<Reason>,
    /// The rules that mattered.
    pub trace: Vec<TraceEntry>,
    /// Updates that would allow such calls from now on. There are none unless the call only lacks a rule.
    pub suggestions: Vec<PermissionUpdate>,
    /// The facts that would be needed after the one in `next`, unless that one ends the call. A caller may fetch them
    /// all before it decides again, which keeps the time for a call with many parts in step with their number.
    pub later_needs: Vec<Who>,
}

impl Ruling {
    /// Returns a ruling in which no rule had a part.
    pub fn new(next: Next, reasons: Vec<Reason>) -> Self {
        Self { next, reasons, trace: Vec::new(), suggestions: Vec::new(), later_needs: Vec::new() }
    }

    /// Returns the verdict so far. A call for which a fact is missing asks.
    pub fn behavior(&self) -> Behavior {
        match self.next {
            Next::Allow(_) => Behavior::Allow,
            Next::Need(_) => Behavior::Ask,
            Next::Defer => Behavior::Defer,
            Next::Deny(_) => Behavior::Deny,
        }
    }

    /// Returns the reasons as text, with one on each line.
    pub fn reason(&self) -> Option<String> {
        self.reasons.iter().map(|reason| reason.message.clone()).reduce(|all, next| all + "\n" + &next)
    }
}

/// The findings about one input of one action.
struct Judged {
    action: usize,
    version: usize,
    found: Findings,
}

/// Decides a call from the policy and the facts that `request` holds. It runs nothing and changes nothing.
///
/// A deny beats a defer, and that beats an ask. An ask stands until somebody who may answer it has allowed the input
/// that would now run. Each `Need` names a fact that the request lacks, so learning the answer always makes progress.
pub fn decide(policy: &Policy<'_>, request: &Request) -> Ruling {
    if let Some(who) = missing_guards(request) {
        return Ruling::new(Next::Need(who), Vec::new());
    }
    let mut all = Vec::with_capacity(1);
    all.extend(request.facts.iter().filter_map(judge_fact));
    let replaced = [&request.original].into_iter().chain(&request.rewrites).take(request.version());
    all.extend(replaced.enumerate().map(|(version, action)| judge_replaced(policy, version, action)));
    let (mut grounds, mut path) = (Vec::new(), None);
    for (position, action) in request.actions().enumerate() {
        let call = lower(policy, action);
        if position == 0 {
            path = JudgedPath::of(&call);
        }
        all.push(judge(request, position, &call, &mut grounds));
    }

    let objections = || all.iter().flat_map(|judged| judged.found.objections.iter().map(move |own| (judged, own)));
    let (places, open): (Vec<_>, Vec<_>) =
        objections().filter(|(judged, own)| !allows(policy, request).any(|fact| answers(fact, judged, own))).unzip();
    let strictest = open.iter().map(|own| own.behavior).max().unwrap_or(Behavior::Ask);
    let mut reasons: Vec<_> =
        objections().filter(|(_, own)| own.behavior == strictest).map(|(_, own)| own.reason.clone()).collect();
    let refused = places.iter().zip(&open).find(|(_, own)| own.behavior == strictest).map_or(0, |(at, _)| at.action);
    let next = match (Permit::new(request.call(), path, &open, &grounds), strictest) {
        (Some(permit), _) => {
            reasons = allows(policy, request).filter_map(reason_for_allow).collect();
            Next::Allow(permit)
        }
        (None, Behavior::Deny) => Next::Deny(refused),
        (None, Behavior::Defer) => Next::Defer,
        (None, _) => whom_to_ask(policy, request, &places, &open).map_or_else(
            |cause| {
                reasons.push(Reason {
                    kind: ReasonKind::CannotAsk,
                    message: format!("The call needs approval, {cause}."),
                });
                Next::Deny(refused)
            },
            Next::Need,
        ),
    };
    let later_needs = match next {
        Next::Need(Who::Approvers(_)) => missing_approvers(request, &places).skip(1).collect(),
        _ => Vec::new(),
    };
    Ruling { later_needs, ..conclude(policy, next, reasons, all) }
}

/// Guards speak before any rule is read, since they may change the input and the files that it names.
fn missing_guards(request: &Request) -> Option<Who> {
    let is_refused = |fact: &Fact| said(fact) == Some(Behavior::Deny);
    let asked = request.facts.iter().fold(0, |next, fact| next + usize::from(fact.by == Who::Guards(next)));
    let is_rechecked = |fact: &Fact| fact.by == Who::Recheck && fact.saw == request.version();
    if request.facts.iter().any(is_refused) {
        None
    } else if asked <= request.parts.len() {
        Some(Who::Guards(asked))
    } else {
        (request.version() > 0 && !request.facts.iter().any(is_rechecked)).then_some(Who::Recheck)
    }
}

fn said(fact: &Fact) -> Option<Behavior> {
    fact.answer.as_ref()?.behavior
}

fn kind_of(by: Who) -> ReasonKind {
    match by {
        Who::Classifier => ReasonKind::Classifier,
        Who::Person => ReasonKind::Person,
        Who::Guards(_) | Who::Recheck | Who::Approvers(_) => ReasonKind::Hook,
    }
}

/// An objection counts whichever input it was about, so that no later rewrite can shake it off.
fn judge_fact(fact: &Fact) -> Option<Judged> {
    let (Answer { behavior, reason, failure, .. }, mut found) = (fact.answer.as_ref()?, Findings::default());
    let is_guard = matches!(fact.by, Who::Guards(_) | Who::Recheck);
    let usual = match (behavior, fact.by) {
        (Some(Behavior::Deny), Who::Person) => Some("The user did not approve this call."),
        (Some(Behavior::Deny), Who::Classifier) => Some("The auto mode classifier refused this call."),
        (Some(Behavior::Deny), _) => Some("a hook denied this call"),
        (Some(Behavior::Defer), _) if is_guard => Some("a hook deferred this call"),
        (Some(Behavior::Ask), _) if is_guard => Some("a hook asks about this call"),
        _ => None,
    };
    if let Some((behavior, usual)) = behavior.zip(usual) {
        found.object(behavior, kind_of(fact.by), || reason.as_deref().unwrap_or(usual).to_owned());
    }
    // An approver that fails leaves the question as it was, unless another one would answer it in its absence.
    if let Some(failure) = failure.as_ref().filter(|_| is_guard || *behavior == Some(Behavior::Allow)) {
        found.ask(ReasonKind::FailedHook, || failure.clone());
    }
    Some(Judged { action: fact.by.action(), version: fact.saw, found })
}

/// Rules judge each earlier input too, or a hook that wraps every command would switch them all off.
fn judge_replaced(policy: &Policy<'_>, version: usize, action: &Action) -> Judged {
    let (call, mut found) = (lower(policy, action), Findings::default());
    restrictions::check(&call, &mut found);
    check_what_guards_saw(&call, &mut found);
    // The same wrapper would hide `rm -rf ~`. A file tool's new path hides nothing.
    if call.line().is_some() {
        safety::check_effects(&call, &mut found);
    }
    Judged { action: 0, version, found }
}

/// Finds the objections to one action, and adds one entry to `grounds` for each of its effects.
fn judge(request: &Request, position: usize, call: &Lowered<'_>, grounds: &mut Vec<Option<Ground>>) -> Judged {
    let (policy, mut found) = (call.policy, Findings::default());
    restrictions::check(call, &mut found);
    safety::check(call, &mut found);
    sandbox::check(call, &mut found);
    if request.facts.iter().any(|fact| is_guard_of(fact, position) && fact.answer.is_some()) {
        check_what_guards_saw(call, &mut found);
    }
    if let Some(cause) = request.refused_rewrite {
        found.deny(ReasonKind::Rewrite, || cause.to_owned());
    }
    // No allow rule or tool list can name a tool that only its parts describe.
    let is_only_parts =
        position == 0 && !request.parts.is_empty() && call.kind.is_none() && !call.tool.starts_with("mcp__");
    for list in policy.tool_lists.iter().filter(|list| !is_only_parts && !list.admits(call)) {
        found.deny(ReasonKind::ToolList, || format!("This call of {} is not among {}.", call.tool, list.owner));
    }
    // In `plan` mode, a guard's allow counts only for what changes nothing.
    let is_answer = |fact: &Fact| {
        is_about(fact, position) && (!is_guard_of(fact, position) || policy.mode != Mode::Plan || call.is_read_only())
    };
    let shared = match () {
        () if found.objections.iter().any(|own| own.behavior == Behavior::Deny) => Some(None),
        () if is_only_parts => Some(Some(Ground::OtherEffects)),
        () if policy.mode == Mode::BypassPermissions => Some(Some(Ground::Mode)),
        () => allows(policy, request).any(is_answer).then_some(Some(Ground::Answer)),
    };
    grounds.extend(shared.map_or_else(|| grounds::find(policy, call, &mut found), |all| vec![all; call.effects.len()]));
    found.suggestions.finish(call);
    Judged { action: position, version: request.version(), found }
}

/// A guard's silence means little if it was shown another file than the tool will open, or only some of the input.
fn check_what_guards_saw(call: &Lowered<'_>, found: &mut Findings) {
    for effect in &call.effects {
        match effect {
            Effect::Unknown(Unknown::Unmapped(cause)) => found.ask(ReasonKind::UnmappedInput, || (*cause).to_owned()),
            Effect::File(file) if file.word.is_none() && file.location.real.len() > 1 => {
                found.ask(ReasonKind::UnclearInput, || {
                    "its path has .. after a link, so the hooks may have judged another file".into()
                });
            }
            _ => {}
        }
    }
}

fn is_about(fact: &Fact, action: usize) -> bool {
    matches!(fact.by, Who::Person | Who::Classifier) || fact.by.action() == action
}

fn is_guard_of(fact: &Fact, action: usize) -> bool {
    matches!(fact.by, Who::Guards(_) | Who::Recheck) && fact.by.action() == action
}

/// Returns the facts that allow exactly the input that would now run.
fn allows<'r>(policy: &Policy<'_>, request: &'r Request) -> impl Iterator<Item = &'r Fact> + use<'r> {
    let is_auto = policy.mode == Mode::Auto;
    request.facts.iter().filter(move |fact| {
        said(fact) == Some(Behavior::Allow) && fact.left == request.version() && (fact.by != Who::Classifier || is_auto)
    })
}

fn reason_for_allow(fact: &Fact) -> Option<Reason> {
    Some(Reason { kind: kind_of(fact.by), message: fact.answer.as_ref()?.reason.clone()? })
}

fn may_classifier_answer(kind: ReasonKind) -> bool {
    matches!(kind, ReasonKind::NoRule | ReasonKind::CriticalRemoval | ReasonKind::ProtectedPath)
}

/// Returns whether an allow settles an objection. Only a person can settle a kind that is not named here.
fn answers(allow: &Fact, judged: &Judged, objection: &Objection) -> bool {
    use ReasonKind::*;
    let may_answer = match (allow.by, objection.reason.kind) {
        (Who::Person, _) => true,
        (Who::Classifier, kind) => may_classifier_answer(kind),
        (Who::Approvers(_), Question | PlanMode) => true,
        // An approver has not been asked about what its own rewrite runs into.
        (
            Who::Approvers(_),
            Hook | AskRule | RestrictedSearch | NeedsPerson | OutsideBlocked | CriticalRemoval | ProtectedPath,
        ) => judged.version <= allow.saw,
        // A guard answers a question by writing the answer into the input.
        (Who::Guards(_) | Who::Recheck, Question) => allow.left > allow.saw,
        _ => false,
    };
    may_answer && objection.behavior == Behavior::Ask && is_about(allow, judged.action)
}

/// Returns the approvers that have not been asked, of each action that has an open objection.
fn missing_approvers(request: &Request, places: &[&Judged]) -> impl Iterator<Item = Who> + use<> {
    let mut actions: BTreeSet<_> = places.iter().map(|judged| judged.action).collect();
    for fact in request.facts.iter().filter(|fact| matches!(fact.by, Who::Approvers(_))) {
        actions.remove(&fact.by.action());
    }
    actions.into_iter().map(Who::Approvers)
}

/// Returns who is next to be asked, or else why nobody can be.
fn whom_to_ask(policy: &Policy<'_>, request: &Request, places: &[&Judged], open: &[&Objection]) -> Result<Who, String> {
    let is_new = |who: Who| request.facts.iter().all(|fact| fact.by != who);
    let is_for_classifier = open.iter().all(|own| may_classifier_answer(own.reason.kind));
    if policy.mode == Mode::DontAsk {
        Err("which dontAsk mode never gives".into())
    } else if policy.mode == Mode::Auto && is_for_classifier && is_new(Who::Classifier) {
        Ok(Who::Classifier)
    } else if let Some(who) = missing_approvers(request, places).next().filter(|_| policy.has_approvers) {
        Ok(who)
    } else if policy.switches.denies_instead_of_prompting {
        Err("and denyInsteadOfPrompting is set".into())
    } else {
        match request.facts.iter().find(|fact| fact.by == Who::Person && fact.left == request.version()) {
            None => Ok(Who::Person),
            Some(Fact { answer: Some(Answer { failure: Some(error), .. }), .. }) => {
                Err(format!("and asking for it failed ({error})"))
            }
            Some(_) => Err("and there is nobody to ask".into()),
        }
    }
}

/// Puts the reasons in order, and gathers the trace and the suggestions.
fn conclude(policy: &Policy<'_>, next: Next, mut reasons: Vec<Reason>, all: Vec<Judged>) -> Ruling {
    reasons.sort_by_key(|reason| reason.kind);
    let mut listed: Vec<Reason> = Vec::with_capacity(reasons.len().min(limits::REASONS_OF_A_KIND));
    for reason in reasons {
        let alike = listed.iter().filter(|own| own.kind == reason.kind);
        if alike.count() < limits::REASONS_OF_A_KIND && !listed.contains(&reason) {
            listed.push(reason);
        }
    }
    let suggests = matches!(next, Next::Need(_))
        && !policy.switches.managed_rules_only
        && listed.iter().all(|reason| reason.kind == ReasonKind::NoRule)
        && all.iter().all(|judged| !judged.found.suggestions.fall_short);
    let (mut trace, mut suggestions) = (Vec::new(), Vec::new());
    for Judged { mut found, .. } in all {
        trace.append(&mut found.trace);
        for update in suggests.then(|| found.suggestions.into_updates()).into_iter().flatten() {
            if !suggestions.contains(&update) {
                suggestions.push(update);
            }
        }
    }
    Ruling { trace, suggestions, ..Ruling::new(next, listed) }
}
