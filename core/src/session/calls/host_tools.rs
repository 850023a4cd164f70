//! Turns a call of the host's own tool into what rules and hooks know, and the answer back.

use std::mem;
use std::path::Path;

use futures::TryFutureExt;
use serde_json::Value;

use crate::permissions::{Advice, HostTool};
use crate::session::view::View;
use crate::session::{Context, ToolCall};
use crate::wire::{self, Behavior, DecidedCall, Decision, Event, Object, Part};

/// A decision's tool and input in the host's terms, set aside.
pub(in crate::session) struct OwnTerms<'a> {
    mapping: &'a HostTool,
    tool: String,
    input: Object,
}

impl View {
    /// With its known name.
    pub(in crate::session) fn mapping(&self, tool: &str) -> Option<(&HostTool, &str)> {
        let mapping = self.workspace.options.tools.get(tool)?;
        Some((mapping, mapping.known_name()?))
    }

    /// Gives what [`Context::restore`] needs to undo it.
    pub(in crate::session) fn translate(&self, tool: &mut String, input: &mut Object) -> Option<OwnTerms<'_>> {
        let (mapping, name) = self.mapping(tool)?;
        let known = mapping.to_known(input);
        Some(OwnTerms { mapping, tool: mem::replace(tool, name.to_owned()), input: mem::replace(input, known) })
    }

    /// The same for the fields of an event about a tool.
    pub(in crate::session) fn translate_fields(&self, fields: &mut Object) -> Option<&HostTool> {
        let (mapping, name) = self.mapping(fields.get("tool_name")?.as_str()?)?;
        fields["tool_name"] = name.into();
        if let Some(Value::Object(input)) = fields.get_mut("tool_input") {
            *input = mapping.to_known(input);
        }
        Some(mapping)
    }

    /// The calls that the after-hooks hear of.
    pub(in crate::session) fn known_calls(&self, mut call: DecidedCall) -> Vec<DecidedCall> {
        let parts = mem::take(&mut call.parts).into_iter();
        let mut calls: Vec<_> = parts
            .map(|Part { tool, input }| DecidedCall {
                tool,
                input,
                id: call.id.clone(),
                cwd: call.cwd.clone(),
                parts: Vec::new(),
            })
            .collect();
        calls.extend(calls.is_empty().then_some(call));
        calls.iter_mut().for_each(|call| drop(self.translate(&mut call.tool, &mut call.input)));
        calls
    }
}

impl Decision {
    /// The strictest part decides. A part cannot be rewritten, since only the host knows how it belongs to the whole.
    fn add_part(&mut self, mut part: Self, given: &Object) {
        self.terminal_sequence = self.terminal_sequence.take().or(part.terminal_sequence.take());
        if part.input != *given && part.behavior != Behavior::Deny {
            part.settle(Behavior::Deny, Some("A hook rewrote one part of this call, which cannot be carried out. Make that change in a call of its own.".into()));
        }
        self.suggestions.extend(
            part.suggestions.into_iter().filter(|update| !self.suggestions.contains(update)).collect::<Vec<_>>(),
        );
        self.requested.extend(part.requested);
        self.context.extend(part.context);
        self.messages.extend(part.messages);
        self.failures.extend(part.failures);
        self.trace.extend(part.trace);
        self.stopped |= part.stopped;
        match part.behavior.cmp(&self.behavior) {
            std::cmp::Ordering::Greater => (self.behavior, self.reason) = (part.behavior, part.reason),
            std::cmp::Ordering::Equal if part.reason != self.reason => wire::add_reason(&mut self.reason, part.reason),
            _ => {}
        }
    }
}

impl Context {
    /// Brings a decision back into the host's terms.
    pub(in crate::session) fn restore(&self, decision: &mut Decision, own: Option<OwnTerms<'_>>) {
        if let Some(OwnTerms { mapping, tool, input }) = own {
            let is_rewritten = mapping.to_known(&input) != decision.input;
            (decision.tool, decision.input) =
                (tool, if is_rewritten { mapping.to_own(&decision.input) } else { input });
            self.restrict_own_name(decision);
        }
    }

    /// Whether a rule or hook is about this tool in particular.
    fn is_guarded_by_name(&self, tool: &str) -> bool {
        let hooks = self.view.select(Event::PreToolUse, tool, || None);
        self.view.restricts(tool)
            || self.view.mapping(tool).is_some_and(|(_, known)| self.view.restricts(known))
            || hooks.iter().any(|selected| !selected.hook.matcher.matches(""))
    }

    /// A deny or ask rule may name the host's tool itself.
    fn restrict_own_name(&self, decision: &mut Decision) {
        if self.view.restricts(&decision.tool) {
            let call = self.view.call(&decision.tool, &decision.input, Path::new(&decision.cwd));
            let assessment = self.view.assess_unconfined(&call);
            let is_stricter = assessment.denial().is_some()
                || (assessment.objection().is_some() && decision.behavior == Behavior::Allow);
            if is_stricter {
                self.conclude(decision, assessment, Advice::default());
                self.deny_if_unaskable(decision);
            }
        }
    }

    /// Judges `call`, or each of its parts, with `judge`, which sees only known names and fields.
    pub(in crate::session) async fn in_known_terms<F: Future<Output = crate::Result<Decision>>>(
        &self,
        call: ToolCall,
        judge: impl Fn(ToolCall) -> F,
    ) -> crate::Result<Decision> {
        let judge_one = |mut call: ToolCall| {
            let own = self.view.translate(&mut call.tool, &mut call.input);
            judge(call).map_ok(move |mut decision| {
                self.restore(&mut decision, own);
                decision
            })
        };
        if call.parts.is_empty() {
            return judge_one(call).await;
        }
        Box::pin(self.judge_parts(call, judge_one)).await
    }

    async fn judge_parts<F: Future<Output = crate::Result<Decision>>>(
        &self,
        call: ToolCall,
        judge: impl Fn(ToolCall) -> F,
    ) -> crate::Result<Decision> {
        let mut whole = Decision { behavior: Behavior::Allow, ..self.undecided(call) };
        let itself = self
            .is_guarded_by_name(&whole.tool)
            .then(|| (Part { tool: whole.tool.clone(), input: whole.input.clone() }, whole.parts.clone()));
        let own = whole.parts.clone().into_iter().map(|part| (part, Vec::new()));
        for (Part { tool, input }, parts) in itself.into_iter().chain(own) {
            let (id, cwd) = (Some(whole.id.clone()), Some(whole.cwd.clone().into()));
            let call = ToolCall { tool, input: input.clone(), id, cwd, parts, approved: false };
            let part = judge(call).await?;
            whole.add_part(part, &input);
            if whole.behavior == Behavior::Deny {
                break;
            }
        }
        let reason = whole.reason.take();
        whole.settle(whole.behavior, reason);
        Ok(whole)
    }
}
