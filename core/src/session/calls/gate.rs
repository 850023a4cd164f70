//! "May this call run?", from the PreToolUse hooks to the point where only the user could say.

use std::path::{Path, PathBuf};

use futures::FutureExt;
use serde::Deserialize;
use serde_json::Value;

use crate::hooks::{self, Ending, Selected};
use crate::permissions::Advice;
use crate::session::{Context, Operation, Session};
use crate::wire::{Behavior, Decision, Event, Object, Part, TraceEntry, TraceKind};
use crate::{Error, Result};

/// A call that the model wants to make.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub tool: String,
    pub input: Object,
    /// The model's id for it, which hooks get as `tool_use_id`. Until the call is finished, asking again with the same
    /// id and input runs no hook twice.
    pub id: Option<String>,
    /// Where the host's shell now stands. By default, where the last CwdChanged left it, or the start directory.
    pub cwd: Option<PathBuf>,
    /// What it amounts to, if that is several known calls. They are judged in its place, and the strictest decides.
    #[serde(default)]
    pub parts: Vec<Part>,
    /// For `call_tool`: a person has approved this very call, so it is not asked about. A deny still holds.
    #[serde(default)]
    pub approved: bool,
}

impl ToolCall {
    /// `input` must be an object.
    pub fn new(tool: impl Into<String>, input: Value) -> Result<Self> {
        let Value::Object(input) = input else { return Err(Error::invalid_input("a tool's input must be an object")) };
        Ok(Self { tool: tool.into(), input, ..Self::default() })
    }
}

impl Session {
    /// Decides a call short of asking the user, so the answer may be `ask`.
    pub fn authorize(&self, call: ToolCall) -> Operation<Decision> {
        self.operate(|context| async move {
            let decision = context.authorize(call).await?;
            if decision.behavior == Behavior::Ask {
                context.session.note_shown(&decision);
            }
            Ok(decision)
        })
    }

    /// What the rules and the mode say, with the hooks that would run in its trace. It runs and changes nothing.
    pub fn explain(&self, call: ToolCall) -> Result<Decision> {
        let context = Context { view: self.view()?, session: self.clone(), port: Default::default() };
        let explained = context.in_known_terms(call, |call| std::future::ready(Ok(context.explain(call))));
        explained.now_or_never().expect("it waits only for futures that are ready")
    }
}

impl Context {
    fn explain(&self, call: ToolCall) -> Decision {
        let mut decision = self.undecided(call);
        let call = self.view.call(&decision.tool, &decision.input, Path::new(&decision.cwd));
        let (selected, assessment) =
            (self.view.select(Event::PreToolUse, &decision.tool, || Some(&call)), self.view.assess(&call, None));
        let traced =
            |selected: &Selected| TraceEntry::new(TraceKind::Hook, &selected.hook.label, None, &selected.hook.origin);
        decision.trace.extend(selected.iter().map(traced));
        // A hook that cannot run has a known ending, and the others are taken to say nothing.
        let endings: Vec<_> =
            selected.iter().map(|selected| selected.excuse.as_deref().cloned().unwrap_or(Ending::Detached)).collect();
        let folded = hooks::fold(Event::PreToolUse, hooks::reports(selected, endings), |_, _| false);
        let (advice, _) = decision.absorb(folded);
        self.conclude(&mut decision, assessment, advice);
        self.deny_if_unaskable(&mut decision);
        decision
    }

    pub(in crate::session) async fn authorize(&self, call: ToolCall) -> Result<Decision> {
        self.note_tool_call(None);
        if self.view.is_unresolved(&call.tool) {
            Box::pin(self.resolve_name(&call.tool)).await;
        }
        let decision = self.in_known_terms(call, |call| self.decide(call)).await?;
        // It may have been closed while the hooks ran.
        self.session.view().map(|_| decision)
    }

    async fn decide(&self, call: ToolCall) -> Result<Decision> {
        let has_id = call.id.is_some();
        let mut decision = self.undecided(call);
        let (selected, unhooked) = {
            let call = self.view.call(&decision.tool, &decision.input, Path::new(&decision.cwd));
            let selected = self.view.select(Event::PreToolUse, &decision.tool, || Some(&call));
            let unhooked = selected.is_empty().then(|| self.view.assess(&call, None));
            (selected, unhooked)
        };
        let basis = has_id.then(|| self.basis(&decision, &selected)).flatten();
        let earlier = basis.as_ref().and_then(|basis| self.recall(&decision.id, basis)).map(Box::new);
        let ((advice, given), assessment) = match (&earlier, unhooked) {
            (Some(earlier), _) => ((earlier.advice(&mut decision), None), None),
            (None, Some(assessment)) => (Default::default(), Some(assessment)),
            (None, None) => (Box::pin(self.consult_hooks(&mut decision, selected)).await, None),
        };
        // The rules read the input after the hooks, which may have changed it and the files that it names.
        let assessment = assessment.unwrap_or_else(|| self.assess(&decision));
        let given = given.as_ref().unwrap_or(&decision.input);
        let mut remembered = earlier.or_else(|| Some(self.to_remember(&decision, given, basis?, &advice).into()));

        let mut by_classifier = false;
        if let Some(asked) = self.conclude(&mut decision, assessment, advice)
            && !remembered.as_ref().is_some_and(|remembered| self.replay_reply(remembered, &mut decision))
        {
            let question = remembered.is_some().then(|| decision.clone());
            by_classifier = Box::pin(self.consult_stand_ins(&mut decision, asked)).await?;
            remembered
                .iter_mut()
                .zip(question)
                .for_each(|(remembered, question)| remembered.note_reply(&question, &decision));
        }
        if !remembered.as_ref().is_some_and(|remembered| remembered.was_denied) {
            self.report_denial(&mut decision, by_classifier).await?;
        }
        if let Some(mut remembered) = remembered {
            remembered.was_denied = decision.behavior == Behavior::Deny;
            self.remember(*remembered);
        }
        Ok(decision)
    }

    /// With the old input, if they rewrote it.
    async fn consult_hooks(&self, decision: &mut Decision, selected: Vec<Selected>) -> (Advice, Option<Object>) {
        let (fields, doubt) = (self.fields_of(decision), self.path_doubt(decision));
        let folded = self.run(Event::PreToolUse, &decision.tool, selected, fields, &mut decision.trace).await;
        let (mut advice, mut values) = decision.absorb(folded);
        let given = decision.rewrite(&mut values);
        advice.has_rewritten = given.is_some();
        advice.silent_guard = advice.silent_guard.or(doubt).or_else(|| self.path_doubt(decision));
        (advice, given)
    }

    pub(in crate::session) async fn report_denial(&self, decision: &mut Decision, by_classifier: bool) -> Result<()> {
        if decision.behavior == Behavior::Deny
            && !self.view.select(Event::PermissionDenied, &decision.tool, || None).is_empty()
        {
            let mut fields = self.fields_of(decision);
            fields.insert("reason".into(), decision.reason.clone().into());
            let folded = Box::pin(self.fire(Event::PermissionDenied, fields, &mut decision.trace)).await?;
            if decision.absorb(folded).1.get("retry") == Some(&Value::Bool(true)) && by_classifier {
                decision.context.push("A hook says that this call may be tried again.".into());
            }
        }
        Ok(())
    }
}
