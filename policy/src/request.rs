//! A tool call, and the facts that hooks, a classifier and a person have stated about it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::subject::Subject;
use crate::{Behavior, Object, Policy, limits};

/// One of the things that a call does, as a call of its own: an edit of each file in a patch, for one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// A known tool, or one of the host's.
    pub tool: String,
    /// The input, in that tool's fields.
    pub input: Object,
}

/// A call or one of its parts, in the names and fields that rules and hooks know.
#[derive(Clone)]
pub struct Action {
    pub(crate) tool: String,
    pub(crate) input: Arc<Object>,
    pub(crate) cwd: PathBuf,
    /// The same call as the host made it, if the host has mapped its tool.
    pub(crate) own: Option<Box<Action>>,
    /// What the mapping does not know about the input.
    pub(crate) unmapped: Option<String>,
    /// The tool leaves out of its results the files that [`Lowered::may_read`](crate::Lowered::may_read) refuses.
    pub(crate) filters_results: bool,
    /// It is read on first use, so that a command is parsed once however often the call is decided.
    pub(crate) subject: OnceLock<Subject>,
}

impl Action {
    /// Takes a call that is in known terms already.
    pub fn known(tool: impl Into<String>, input: impl Into<Arc<Object>>, cwd: PathBuf) -> Self {
        let (tool, input, subject) = (tool.into(), input.into(), OnceLock::new());
        Self { tool, input, cwd, own: None, unmapped: None, filters_results: false, subject }
    }

    /// Says whether the tool that will run this call leaves restricted files out of its results.
    fn filtering_results(self, filters_results: bool) -> Self {
        Self { own: self.own.map(|own| Box::new(Self { filters_results, ..*own })), filters_results, ..self }
    }

    /// Takes a call as the host made it, and maps it if the host has declared its tool.
    pub fn new(policy: &Policy<'_>, tool: impl Into<String>, input: Object, cwd: PathBuf) -> Self {
        let own = Self::known(tool, input, cwd);
        let Some((mapping, name)) = policy.tools.declared(&own.tool).and_then(|own| Some((own, own.known_name()?)))
        else {
            return own;
        };
        let cwd = mapping.cwd(&own.input).map(|path| crate::paths::normalize(&policy.anchors.absolute(path, &own.cwd)));
        let known = Self::known(name, mapping.to_known(&own.input), cwd.unwrap_or_else(|| own.cwd.clone()));
        // A default of the known tool says nothing of the host's tool of the same name, whose field has another name.
        if crate::tools::defaulted_field(&own.tool).is_some_and(|field| !own.input.contains_key(field)) {
            own.subject.get_or_init(|| Subject::Nothing);
        }
        // A restriction under either name covers the tool, so neither can be sure of what the mapping does not know.
        let unmapped = mapping.unknown_in(&own.input);
        Self { own: Some(Box::new(Self { unmapped: unmapped.clone(), ..own })), unmapped, ..known }
            .filtering_results(mapping.filters_results())
    }

    /// The tool's known name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The input, in the known tool's fields.
    pub fn input(&self) -> &Object {
        &self.input
    }

    /// The directory that the input's paths start from.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// Returns whether it runs a shell command.
    pub fn runs_shell(&self) -> bool {
        matches!(crate::tools::kind(&self.tool), Some(crate::tools::Kind::Shell(_)))
    }

    /// The same call as the host made it.
    pub fn in_host_terms(&self) -> &Self {
        self.own.as_deref().unwrap_or(self)
    }

    /// Turns a hook's rewrite of this action into the host's fields.
    pub fn to_host_terms(&self, policy: &Policy<'_>, rewrite: Object) -> Object {
        match self.own.as_ref().and_then(|own| Some((own, policy.tools.declared(&own.tool)?))) {
            Some((own, mapping)) => mapping.to_own(&rewrite, &own.input),
            None => rewrite,
        }
    }
}

/// Who can state a fact. A number is an action's position in [`Request::actions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    /// The PreToolUse hooks of one action.
    Guards(usize),
    /// The host's and policy's PreToolUse hooks, about an input that something else wrote.
    Recheck,
    /// The classifier of `auto` mode.
    Classifier,
    /// The PermissionRequest hooks of one action.
    Approvers(usize),
    /// The user.
    Person,
}

impl Who {
    /// The position of the action that they are asked about. The call itself is the first.
    pub fn action(self) -> usize {
        if let Self::Guards(action) | Self::Approvers(action) = self { action } else { 0 }
    }
}

/// What somebody said about the input that they were shown.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Their verdict, if they gave one.
    pub behavior: Option<Behavior>,
    /// Their own words for it.
    pub reason: Option<String>,
    /// Why one of them gave no verdict.
    pub failure: Option<String>,
    /// The input that they want in its place. A person gives the host's fields, and a hook gives the known ones.
    pub rewrite: Option<Object>,
}

/// An answer, tied to the exact input that it is about. Inputs are numbered from the model's own, which is 0.
pub(crate) struct Fact {
    pub by: Who,
    /// `None` if there was nobody of this kind to ask.
    pub answer: Option<Answer>,
    /// The input that they were shown.
    pub saw: usize,
    /// The input that their answer leaves. An allow counts for this one only.
    pub left: usize,
}

/// A call that is being decided.
///
/// The facts live here and not beside it, so that no caller can keep an allow and forget the rewrite that came with it.
pub struct Request {
    pub(crate) original: Action,
    /// Each input that has replaced it, the latest last.
    pub(crate) rewrites: Vec<Action>,
    pub(crate) parts: Vec<Action>,
    pub(crate) facts: Vec<Fact>,
    /// Why a rewrite could not be taken. The call is then denied, since the rewrite may have made it safe.
    pub(crate) refused_rewrite: Option<&'static str>,
}

impl Request {
    /// Starts with no facts. `parts` are judged as well as `call`, and never in its place.
    pub fn new(call: Action, parts: Vec<Action>) -> Self {
        Self { original: call, rewrites: Vec::new(), parts, facts: Vec::new(), refused_rewrite: None }
    }

    /// Notes that the tool that will run the call leaves restricted files out of its results.
    pub fn filter_results(&mut self) {
        self.original.filters_results = true;
    }

    /// The call as the model made it.
    pub fn original(&self) -> &Action {
        &self.original
    }

    /// The call as it would now run.
    pub fn call(&self) -> &Action {
        self.rewrites.last().unwrap_or(&self.original)
    }

    /// The number of the input that would now run.
    pub(crate) fn version(&self) -> usize {
        self.rewrites.len()
    }

    /// That call, and then its parts.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        [self.call()].into_iter().chain(&self.parts)
    }

    /// The action at a position that [`decide`](crate::decide) has named.
    pub fn action(&self, position: usize) -> &Action {
        position.checked_sub(1).map_or(self.call(), |part| &self.parts[part])
    }

    /// Adds what `by` said about the input that would now run. `None` means that there was nobody of that kind to ask.
    pub fn learn(&mut self, policy: &Policy<'_>, by: Who, mut answer: Option<Answer>) {
        let (saw, action) = (self.version(), self.action(by.action()));
        let rewrite = answer.as_mut().and_then(|answer| answer.rewrite.take());
        let rewrite = rewrite.map(|input| if by == Who::Person { input } else { action.to_host_terms(policy, input) });
        let own = action.in_host_terms();
        match rewrite.filter(|input| *input != *own.input) {
            None => {}
            Some(_) if !self.parts.is_empty() => {
                self.refused_rewrite =
                    Some("A call that has parts cannot be rewritten. Make that change in a call of its own.");
            }
            Some(_) if saw == limits::REWRITES => {
                self.refused_rewrite = Some("The prompt and a hook keep rewriting each other's input.");
            }
            Some(input) => {
                let rewritten = Action::new(policy, &own.tool, input, own.cwd.clone());
                self.rewrites.push(rewritten.filtering_results(own.filters_results));
            }
        }
        self.facts.push(Fact { by, answer, saw, left: self.version() });
    }

    /// Returns the tool, the input that would now run and the directory, in the host's terms.
    pub fn into_call(mut self) -> (String, Object, PathBuf) {
        let mut call = self.rewrites.pop().unwrap_or(self.original);
        let own = call.own.take().map_or(call, |own| *own);
        (own.tool, Arc::unwrap_or_clone(own.input), own.cwd)
    }
}
