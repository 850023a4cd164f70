//! What the `sandbox` settings mean for a shell command that this library does not confine.

use std::sync::Arc;

use serde_json::Value;

use crate::effect::Effect;
use crate::findings::Findings;
use crate::permit::Ground;
use crate::tools::Kind;
use crate::{Lowered, Origin, ReasonKind, RuleSet, coverage};

/// A sandbox that the settings enable.
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// Where it is enabled.
    pub origin: Origin,
    /// The host has said that it runs commands in a container of its own.
    pub is_provided: bool,
    /// `failIfUnavailable`: without a sandbox, no command may run.
    pub is_required: bool,
    /// `excludedCommands`, as allow rules. These are meant to run outside it.
    pub excluded: Arc<RuleSet>,
}

impl Sandbox {
    /// A line is excluded only if every one of its commands is.
    fn excludes(&self, call: &Lowered<'_>) -> bool {
        let grounds = coverage::grounds_under(&self.excluded, call);
        let mut commands = call.effects.iter().zip(&grounds).filter(|(effect, _)| matches!(effect, Effect::Run(_)));
        grounds.contains(&Some(Ground::Rule))
            && commands.all(|(_, ground)| matches!(ground, Some(Ground::Rule | Ground::OtherEffects)))
    }
}

pub(crate) fn check(call: &Lowered<'_>, found: &mut Findings) {
    let sandbox = call.policy.switches.sandbox.as_ref().filter(|_| matches!(call.kind, Some(Kind::Shell(_))));
    let Some(Sandbox { origin, is_provided, is_required, .. }) = sandbox.filter(|own| !own.excludes(call)) else {
        return;
    };
    let asks_to_leave = call
        .action
        .input
        .get("dangerouslyDisableSandbox")
        .is_some_and(|own| !matches!(own, Value::Null | Value::Bool(false)));
    if *is_required && !is_provided {
        found
            .deny(ReasonKind::Sandbox, || format!("{origin} requires a sandbox for commands, and this host has none."));
    } else if asks_to_leave {
        found.ask(ReasonKind::Sandbox, || format!("the command asks to run outside the sandbox that {origin} enables"));
    } else if !is_provided && !call.is_read_only() {
        found.ask(ReasonKind::Sandbox, || format!("{origin} enables a sandbox for commands, and this host has none"));
    }
}
