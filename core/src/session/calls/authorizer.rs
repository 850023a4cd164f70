//! The loop that decides one call: ask `decide`, fetch the fact that it lacks, and ask again.
//!
//! No verdict is made here. Grants are stored and PermissionDenied fires once, after the loop.

use std::mem;
use std::sync::Arc;

use agentcore_policy::{Action, Answer, Next, Permit, Request, Ruling, Who, decide};
use serde_json::{Value, json};

use super::ToolCall;
use super::history::{Key, Showing};
use super::prompts::Prompts;
use super::reply::Reply;
use crate::hooks::{self, Ending, Rewriter, Selected};
use crate::runtime::lock;
use crate::session::events::dispatch::tool_fields;
use crate::session::view::View;
use crate::session::{Context, Resolution};
use crate::wire::{Behavior, Decision, Destination, Event, PermissionUpdate, Reason, ReasonKind, UpdateType};
use crate::{Result, Service, wire};

/// When a person is asked about a call that needs one.
#[derive(Clone, Copy)]
pub(in crate::session) enum Asking<'a> {
    /// Through the `approve` service. Without that, the call is denied.
    Now,
    /// The same, but without that service the decision stays `ask`.
    Later,
    /// They were shown this decision, and have answered it.
    Answered(&'a Decision, &'a Resolution),
}

pub(in crate::session) struct Authorizer {
    context: Context,
    /// The session as it was when the guards were chosen. A guard that runs once is thus asked about every part.
    guards: Arc<View>,
    request: Request,
    /// The call's id and parts, and all that hooks have said besides their verdicts. The rest is filled in at the end.
    decision: Decision,
    /// The host gave the id, so it may ask about this call again.
    is_resumable: bool,
    is_approved: bool,
    /// Who wrote the input that would now run.
    rewriter: Rewriter,
    /// The updates that came with each allow. They are applied only if the call is allowed in the end.
    grants: Vec<(Who, Vec<PermissionUpdate>)>,
}

impl Authorizer {
    pub fn new(mut context: Context, ToolCall { tool, input, id, cwd, parts, approved }: ToolCall) -> Self {
        let (view, is_resumable) = (&context.view, id.is_some());
        let cwd = view.cwd_of_call(cwd.as_deref());
        let action = |tool, input, cwd| Action::new(&view.policy(), view.full_name(tool), input, cwd);
        let call = action(tool, input, cwd.clone());
        let actions =
            parts.iter().map(|part| action(part.tool.clone(), part.input.clone(), call.cwd().into())).collect();
        let request = Request::new(call, actions);
        context.hook_directory = Some(cwd);
        let decision = Decision::pending(id.unwrap_or_else(|| context.session.next_call_id()), parts);
        Self {
            guards: context.view.clone(),
            context,
            request,
            decision,
            is_resumable,
            is_approved: approved,
            rewriter: Rewriter::default(),
            grants: Vec::new(),
        }
    }

    /// As [`new`](Self::new), for a call that the model really makes. It may start servers to learn what a name means.
    pub async fn start(context: Context, call: ToolCall) -> Self {
        context.note_tool_call(None);
        if context.view.is_unresolved(&call.tool) {
            Box::pin(context.resolve_name(&call.tool)).await;
        }
        let authorizer = Self::new(context, call);
        if authorizer.context.session.0.family.inbox.env_script.is_stale() && authorizer.request.call().runs_shell() {
            Box::pin(authorizer.context.restore_variables()).await;
        }
        authorizer
    }

    /// Notes that the tool that will run leaves restricted files out of its results.
    pub fn filter_results(&mut self) {
        self.request.filter_results();
    }

    /// Decides the call short of asking a person.
    pub async fn authorize(self) -> Result<Decision> {
        let is_recorded = self.is_resumable;
        self.decide_alone(is_recorded).await
    }

    /// The same for a call that will pass the gate again, which is when a refusal goes into the transcript.
    pub async fn preview(self) -> Result<Decision> {
        self.decide_alone(false).await
    }

    async fn decide_alone(mut self, records_refusal: bool) -> Result<Decision> {
        // Without the model's id this may be only a question, so the call is not recorded until it has run.
        if self.is_resumable {
            self.record();
        }
        let ruling = self.settle().await?;
        if let Next::Need(_) = ruling.next {
            let showing = self.showing();
            lock(&self.context.session.0.family.history).note_question(showing);
        }
        Ok(self.conclude(ruling, records_refusal).await?.0)
    }

    /// Decides the call, and asks a person if need be. The permit is there if and only if the call is allowed.
    pub async fn approve(mut self, asking: Asking<'_>) -> Result<(Decision, Option<Permit>)> {
        self.record();
        let mut ruling = self.settle().await?;
        let reply = match asking {
            Asking::Answered(_, resolution) if !resolution.approve => Some(Reply::of_person(resolution)),
            _ if ruling.behavior() != Behavior::Ask && !matches!(ruling.next, Next::Allow(_)) => None,
            Asking::Answered(shown, resolution) => self.would_run(shown).then(|| Reply::of_person(resolution)),
            _ if self.is_approved && ruling.behavior() == Behavior::Ask => {
                let showing = self.showing();
                lock(&self.context.session.0.family.history).was_shown(&showing).then(Reply::approval)
            }
            _ => None,
        };
        if reply.is_some() {
            self.learn(Who::Person, reply);
            ruling = self.settle().await?;
        }
        let asks_now = matches!(asking, Asking::Now) || self.context.session.service(Service::Approve).is_some();
        match ruling.behavior() {
            Behavior::Ask if asks_now => Box::pin(self.ask_person(ruling)).await,
            _ => self.conclude(ruling, true).await,
        }
    }

    /// Returns whether the call that would now run is the one that `shown` showed.
    fn would_run(&self, shown: &Decision) -> bool {
        let call = self.request.call().in_host_terms();
        call.tool() == shown.tool && *call.input() == shown.input && call.cwd() == std::path::Path::new(&shown.cwd)
    }

    fn record(&self) {
        self.context.session.record_call(&self.context.view, &self.decision.id, self.request.original());
    }

    fn record_refusal(&self, ruling: &Ruling) {
        let reason = [wire::text_block(ruling.reason().unwrap_or_default())];
        self.context.session.record_result(&self.context.view, &self.decision.id, &reason, true);
    }

    /// Decides the call as if every hook said nothing, except those that are known to fail.
    pub fn explain(mut self) -> Decision {
        loop {
            let ruling = decide(&self.context.view.policy(), &self.request);
            match ruling.next {
                Next::Need(who @ Who::Guards(_)) => {
                    let selected = self.select(who);
                    let ending = |own: &Selected| own.excuse.as_deref().cloned().unwrap_or(Ending::Detached);
                    let reports = hooks::reports(selected.clone(), selected.iter().map(ending));
                    let trace = hooks::trace(&reports).collect();
                    let folded = hooks::fold(Event::PreToolUse, reports, |_, _| false);
                    self.learn(who, (!selected.is_empty()).then(|| Reply::of_hooks(folded, trace)));
                }
                Next::Need(who) if who != Who::Person => self.learn(who, None),
                _ => return self.into_decision(ruling).0,
            }
        }
    }

    /// Refuses a call that could not run, whatever the rules say.
    pub fn refuse(self, kind: ReasonKind, message: String) -> Decision {
        let ruling = Ruling::new(Next::Deny(0), vec![Reason { kind, message }]);
        self.record();
        self.record_refusal(&ruling);
        self.into_decision(ruling).0
    }

    /// Fetches facts until there is a verdict, or until only a person could give one.
    async fn settle(&mut self) -> Result<Ruling> {
        loop {
            let ruling = decide(&self.context.view.policy(), &self.request);
            let who = match ruling.next {
                Next::Need(who) if who != Who::Person => who,
                _ => return Ok(ruling),
            };
            for who in [who].into_iter().chain(ruling.later_needs.iter().copied()) {
                let selected = self.select(who);
                if selected.is_empty() && who != Who::Classifier && !self.may_recall() {
                    self.learn(who, None);
                    continue;
                }
                let reply = Box::pin(self.recall_or_ask(who, selected, &ruling)).await?;
                let is_refused = reply.as_ref().is_some_and(|reply| reply.behavior == Some(Behavior::Deny));
                self.learn(who, reply);
                // The rules and guards that count are those in force when the call is about to run.
                match who {
                    Who::Guards(_) | Who::Recheck => self.context.view = self.context.session.view()?,
                    _ => _ = Box::pin(self.catch_up()).await?,
                }
                if is_refused {
                    break;
                }
            }
        }
    }

    /// Calls with the same suggestions ask one at a time, since the first answer may cover the rest.
    async fn ask_person(mut self, mut ruling: Ruling) -> Result<(Decision, Option<Permit>)> {
        let family = self.context.session.0.family.clone();
        let turn = family.prompts.turn(&ruling.suggestions);
        let _turn = turn.take(self.context.port.waiter(), Prompts::PATIENCE).await;
        if self.catch_up().await? {
            ruling = self.settle().await?;
        }
        while ruling.behavior() == Behavior::Ask {
            let reply = family.prompts.ask_person(&self.context, self.question(&ruling)).await;
            self.learn(Who::Person, reply);
            self.catch_up().await?;
            ruling = self.settle().await?;
        }
        self.conclude(ruling, true).await
    }

    /// An approval can take days. This takes in what has changed meanwhile, and runs the guards that were added.
    async fn catch_up(&mut self) -> Result<bool> {
        self.context.view = self.context.session.view()?;
        self.context.catch_up().await?;
        let before = mem::replace(&mut self.guards, self.context.view.clone());
        if Arc::ptr_eq(&before, &self.context.view) {
            return Ok(false);
        }
        for who in (0..=self.decision.parts.len()).map(Who::Guards) {
            let known = before.select_for(Event::PreToolUse, self.request.action(who.action()));
            let mut added = self.select(who);
            added.retain(|new| !known.iter().any(|old| old.is_same_as(new)));
            if !added.is_empty() {
                let reply = self.run_hooks(who, added, &[]).await;
                self.learn(who, Some(reply));
            }
        }
        Ok(true)
    }

    fn select(&self, who: Who) -> Vec<Selected> {
        let action = self.request.action(who.action());
        match who {
            Who::Guards(_) | Who::Recheck => self.guards.select_for(Event::PreToolUse, action),
            Who::Approvers(_) => self.context.view.select_for(Event::PermissionRequest, action),
            Who::Classifier | Who::Person => Vec::new(),
        }
    }

    /// A hook that ran once and is spent is no longer selected, but what it said of this call still counts.
    fn may_recall(&self) -> bool {
        self.is_resumable && lock(&self.context.session.0.family.history).has_replies(&self.decision.id)
    }

    async fn recall_or_ask(&mut self, who: Who, mut selected: Vec<Selected>, ruling: &Ruling) -> Result<Option<Reply>> {
        let (family, action) = (self.context.session.0.family.clone(), self.request.action(who.action()));
        let key = self.is_resumable.then(|| Key::new(&self.context.view, &self.request, who, &selected));
        if let Some(reply) = key.as_ref().and_then(|key| lock(&family.history).recall(&self.decision.id, key, action)) {
            return Ok(Some(reply));
        }
        let has_hooks = !selected.is_empty();
        if who == Who::Recheck {
            selected = self.rewriter.recheckers(selected);
        }
        let reply = match who {
            Who::Classifier => family.prompts.ask_classifier(&self.context, self.question(ruling)).await,
            // This silence is remembered too, since a resumed call no longer knows which guard wrote the input.
            _ if selected.is_empty() => has_hooks.then(Reply::default),
            _ => Some(self.run_hooks(who, selected, &ruling.suggestions).await),
        };
        if let Some((key, reply)) = key.zip(reply.as_ref()) {
            lock(&family.history).remember(&self.decision.id, key, reply, action);
        }
        Ok(reply)
    }

    async fn run_hooks(&self, who: Who, selected: Vec<Selected>, suggestions: &[PermissionUpdate]) -> Reply {
        let (context, action, mut trace) = (&self.context, self.request.action(who.action()), Vec::new());
        let mut fields = tool_fields(&context.view, action, &self.decision.id);
        if !matches!(who, Who::Approvers(_)) {
            let folded = context.run_once(Event::PreToolUse, action.tool(), selected, fields, &mut trace).await;
            return Reply::of_hooks(folded, trace);
        }
        fields.shift_remove("tool_use_id");
        fields.insert("permission_suggestions".into(), json!(suggestions));
        let mut folded = context.run(Event::PermissionRequest, action.tool(), selected, fields, &mut trace).await;
        // A rewrite and updates come only with an allow that stands.
        if folded.advice != Some(Behavior::Allow) || folded.silent_guard.is_some() {
            folded.outcome.values.retain(|key, _| key == "terminalSequence");
        }
        Reply::of_hooks(folded, trace)
    }

    fn learn(&mut self, who: Who, reply: Option<Reply>) {
        let answer = reply.map(|reply| {
            let Reply { behavior, reason, failure, rewrite, rewriter, updates, notes } = reply;
            self.decision.add(notes);
            self.grants.extend((!updates.is_empty()).then_some((who, updates)));
            if rewrite.is_some() {
                self.rewriter = rewriter;
            }
            Answer { behavior, reason, failure, rewrite }
        });
        self.request.learn(&self.context.view.policy(), who, answer);
    }

    fn showing(&self) -> Showing {
        Showing::new(&self.context.view, &self.request, &self.decision)
    }

    /// Returns the decision as it stands, to show to the classifier or a person.
    fn question(&self, ruling: &Ruling) -> Decision {
        let Ruling { reasons, trace, suggestions, .. } = ruling;
        let asking = Ruling::new(Next::Need(Who::Person), reasons.clone());
        let ruling = Ruling { trace: trace.clone(), suggestions: suggestions.clone(), ..asking };
        let call = self.request.call().in_host_terms();
        self.decision.clone().with((call.tool().to_owned(), call.input().clone(), call.cwd().to_owned()), ruling).0
    }

    fn into_decision(self, ruling: Ruling) -> (Decision, Option<Permit>) {
        self.decision.with(self.request.into_call(), ruling)
    }

    async fn conclude(mut self, ruling: Ruling, is_recorded: bool) -> Result<(Decision, Option<Permit>)> {
        if is_recorded && matches!(ruling.next, Next::Deny(_)) {
            self.record_refusal(&ruling);
        }
        match ruling.next {
            Next::Allow(_) => self.store_grants(),
            Next::Deny(position) if self.context.view.hooks_of(Event::PermissionDenied).next().is_some() => {
                Box::pin(self.report_denial(position, &ruling)).await?;
            }
            _ => {}
        }
        Ok(self.into_decision(ruling))
    }

    /// A hook may add to this session. It may not change the mode, take a rule away or touch a file.
    fn store_grants(&mut self) {
        let is_for_hooks = |update: &PermissionUpdate| {
            update.destination == Destination::Session
                && matches!(update.kind, UpdateType::AddRules | UpdateType::AddDirectories)
        };
        for (who, updates) in mem::take(&mut self.grants) {
            let (own, requested): (Vec<_>, Vec<_>) =
                updates.into_iter().partition(|update| who == Who::Person || is_for_hooks(update));
            self.decision.requested.extend(requested);
            match self.context.session.apply(&own) {
                Err(error) => self.decision.messages.push(format!("The permissions were not updated: {error}")),
                Ok(()) if who != Who::Person => {
                    self.context.note_hook_grants(&own, self.request.action(who.action()).tool())
                }
                Ok(()) => {}
            }
        }
    }

    async fn report_denial(&mut self, position: usize, ruling: &Ruling) -> Result<()> {
        let (context, id) = (&self.context, &self.decision.id);
        if self.is_resumable && !lock(&context.session.0.family.history).note_denial(id, self.request.original()) {
            return Ok(());
        }
        let (mut fields, mut trace) = (tool_fields(&context.view, self.request.action(position), id), Vec::new());
        fields.insert("reason".into(), ruling.reason().into());
        let folded = context.fire(Event::PermissionDenied, fields, &mut trace).await?;
        let may_retry = folded.outcome.values.get("retry") == Some(&Value::Bool(true));
        self.decision.add(Reply::of_hooks(folded, trace).notes);
        if may_retry && ruling.reasons.iter().any(|reason| reason.kind == ReasonKind::Classifier) {
            self.decision.context.push("A hook says that this call may be tried again.".into());
        }
        Ok(())
    }
}
