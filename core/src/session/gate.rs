//! "May this call run?", from the PreToolUse hooks to the point where only the user could say.

use std::path::{Path, PathBuf};

use futures::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Context, Operation, Session};
use crate::hooks::{self, Ending, Folded, Selected};
use crate::permissions::{Advice, Asked, Assessment, Verdict, path_field};
use crate::wire::{self, Behavior, Decision, Event, Mode, Object, Outcome, Part, TraceEntry, TraceKind};
use crate::{Error, Result, files};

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

impl Decision {
    pub(super) fn settle(&mut self, behavior: Behavior, reason: Option<String>) {
        (self.behavior, self.reason) = (behavior, reason);
        if behavior != Behavior::Ask {
            self.suggestions.clear();
        }
    }

    /// Takes in what hooks said besides their advice, and gives that.
    pub(super) fn absorb(&mut self, folded: Folded) -> (Advice, Object) {
        let Outcome { stopped, reason, context, messages, failures, values, .. } = folded.outcome;
        self.stopped |= stopped;
        self.context.extend(context);
        self.messages.extend(messages);
        self.failures.extend(failures);
        if let Some(Value::String(sequence)) = values.get("terminalSequence") {
            self.terminal_sequence.get_or_insert_default().push_str(sequence);
        }
        (Advice { behavior: folded.advice, reason, silent_guard: folded.silent_guard, has_rewritten: false }, values)
    }

    /// Gives the old input, if `values` held a new one.
    pub(super) fn rewrite(&mut self, values: &mut Object) -> Option<Object> {
        let Value::Object(input) = values.shift_remove("updatedInput")? else { return None };
        Some(std::mem::replace(&mut self.input, input))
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
    /// A decision that nothing has approved yet.
    pub(super) fn undecided(&self, call: ToolCall) -> Decision {
        let start = self.view.start();
        let cwd = call.cwd.map_or_else(
            || self.view.cwd().to_string_lossy().into_owned(),
            |cwd| files::normalize(&start.join(cwd)).to_string_lossy().into_owned(),
        );
        Decision {
            behavior: Behavior::Ask,
            reason: None,
            tool: self.view.full_name(call.tool),
            id: call.id.unwrap_or_else(|| self.session.next_call_id()),
            cwd,
            input: call.input,
            parts: call.parts,
            context: Vec::new(),
            messages: Vec::new(),
            terminal_sequence: None,
            stopped: false,
            failures: Vec::new(),
            suggestions: Vec::new(),
            requested: Vec::new(),
            trace: Vec::new(),
        }
    }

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

    /// Hooks get a file tool's path absolute and without `..`, since scripts compare it as text.
    pub(super) fn with_plain_path(&self, tool: &str, mut input: Object, cwd: &Path) -> Object {
        if let Some(Value::String(path)) = path_field(tool).and_then(|field| input.get_mut(field)) {
            *path = files::normalize(&self.view.workspace.layout.anchors.absolute(path, cwd))
                .to_string_lossy()
                .into_owned();
        }
        input
    }

    pub(super) fn tool_fields(&self, tool: &str, id: &str, cwd: &str, input: &Object) -> Object {
        let input = self.with_plain_path(tool, input.clone(), Path::new(cwd));
        let mut fields = wire::object([
            ("cwd", cwd.into()),
            ("tool_name", tool.into()),
            ("tool_input", input.into()),
            ("tool_use_id", id.into()),
        ]);
        let server =
            self.view.server_of(tool).map(|(server, _)| json!({"name": server.name, "source": server.origin.source}));
        fields.extend(server.map(|server| ("mcp_server".to_owned(), server)));
        fields
    }

    pub(super) fn fields_of(&self, Decision { tool, id, cwd, input, .. }: &Decision) -> Object {
        self.tool_fields(tool, id, cwd, input)
    }

    pub(super) async fn authorize(&self, call: ToolCall) -> Result<Decision> {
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
        let mut verdict = earlier.or_else(|| Some(self.new_verdict(&decision, given, basis?, &advice).into()));

        let mut by_classifier = false;
        if let Some(asked) = self.conclude(&mut decision, assessment, advice)
            && !verdict.as_ref().is_some_and(|verdict| self.replay_reply(verdict, &mut decision))
        {
            let question = verdict.is_some().then(|| decision.clone());
            by_classifier = Box::pin(self.consult_stand_ins(&mut decision, asked)).await?;
            verdict.iter_mut().zip(question).for_each(|(verdict, question)| verdict.note_reply(&question, &decision));
        }
        if !verdict.as_ref().is_some_and(|verdict| verdict.was_denied) {
            self.report_denial(&mut decision, by_classifier).await?;
        }
        if let Some(mut verdict) = verdict {
            verdict.was_denied = decision.behavior == Behavior::Deny;
            self.remember(*verdict);
        }
        Ok(decision)
    }

    pub(super) fn assess(&self, decision: &Decision) -> Assessment {
        self.view.assess(&self.view.call(&decision.tool, &decision.input, Path::new(&decision.cwd)), None)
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

    /// Tools differ on whether `..` goes back along the path or from where a link leads.
    pub(super) fn path_doubt(&self, Decision { tool, input, cwd, .. }: &Decision) -> Option<String> {
        let path = input.get(path_field(tool)?)?.as_str().filter(|path| path.contains(".."))?;
        let path = self.view.workspace.layout.anchors.absolute(path, Path::new(cwd));
        (files::is_uncertain(&path) || files::resolve(&path) != files::resolve(&files::normalize(&path)))
            .then(|| "its path has .. after a link, so the hooks may have judged another file".into())
    }

    /// Gives who may answer, if the call has to be asked about.
    pub(super) fn conclude(
        &self,
        decision: &mut Decision,
        mut assessment: Assessment,
        mut advice: Advice,
    ) -> Option<Asked> {
        if self.view.is_unresolved(&decision.tool) {
            advice.silent_guard.get_or_insert_with(|| format!("no server has said which tool {} is", decision.tool));
        }
        if !decision.parts.is_empty() {
            // Its parts need the allow rules.
            assessment.waive_allow_rule();
        }
        let verdict = assessment.verdict(advice, self.view.mode);
        decision.trace.append(&mut assessment.trace);
        match verdict {
            Verdict::Allow(reason) => decision.settle(Behavior::Allow, reason),
            Verdict::Defer(reason) => decision.settle(Behavior::Defer, reason),
            Verdict::Deny(reason) => decision.settle(Behavior::Deny, Some(reason)),
            Verdict::Ask { reason, .. } if self.view.mode == Mode::DontAsk => {
                decision.settle(
                    Behavior::Deny,
                    Some(format!("The call needs approval, which dontAsk mode never gives: {reason}")),
                );
            }
            Verdict::Ask { reason, of, suggestions } => {
                decision.settle(Behavior::Ask, Some(reason));
                if !self.view.permissions.settings.managed_rules_only {
                    decision.suggestions = suggestions;
                }
                return Some(of);
            }
        }
        None
    }

    pub(super) async fn report_denial(&self, decision: &mut Decision, by_classifier: bool) -> Result<()> {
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
