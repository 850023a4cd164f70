//! Everything that was loaded, with where it came from and whether it is in force.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Shared;
use super::snapshot::{Permissions, Snapshot};
use crate::hooks::Hook;
use crate::runtime::lock;
use crate::source::{Origin, Standing};
use crate::{Behavior, Diagnostic, Event, Object, Source, Trust};

/// Whether an entry of the inventory is in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Active,
    /// It waits for trust, approval or an invocation.
    Held,
    /// Another entry comes first.
    Shadowed,
    /// A setting turns it off, or it is not supported.
    Disabled,
    Invalid,
}

/// Declares entries, each with the fields that all of them share.
macro_rules! entries {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            pub source: Source,
            pub file: Option<Arc<str>>,
            pub line: Option<u32>,
            pub state: State,
            /// Why it is not active, or why it last failed.
            pub reason: Option<String>,
        }

        impl $name {
            #[allow(clippy::too_many_arguments, reason = "they are its fields")]
            fn new(origin: &Origin, standing: &Standing, $($field: $type),*) -> Self {
                let (file, line, reason) = (origin.place.file.clone(), origin.place.line, standing.reason().map(str::to_owned));
                Self { $($field,)* source: origin.source, file, line, state: state(standing), reason }
            }
        }
    )*};
}

entries! {
    /// A skill or command.
    SkillEntry {
        name: String,
        description: String,
        argument_hint: Option<String>,
        user_invocable: bool,
        model_invocable: bool,
        /// Every key of its header, those that mean nothing here included.
        header: Object,
    }
    /// An agent definition.
    AgentEntry {
        name: String,
        description: String,
        /// Its system prompt.
        prompt: String,
        /// Every key of its header. Those that could loosen something are left out unless it is trusted.
        header: Object,
    }
    /// One handler.
    HookEntry {
        event: Event,
        matcher: String,
        /// `command`, `http`, `mcp_tool`, `prompt` or `agent`, or else `malformed`.
        kind: String,
        /// Its command, or else what it calls.
        handler: String,
    }
    /// A permission rule.
    RuleEntry {
        behavior: Behavior,
        rule: String,
    }
    /// A plugin.
    PluginEntry {
        id: String,
        name: String,
        version: String,
        /// Its folder of programs, to add to the Bash tool's `PATH`.
        bin: Option<String>,
    }
    /// An MCP server.
    ServerEntry {
        name: String,
        transport: String,
        /// Pass it in `approved_servers` to approve this entry as it stands.
        digest: String,
    }
}

/// What a workspace has loaded.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Inventory {
    /// The level in force, which `approved` may have decided.
    pub trust: Trust,
    pub skills: Vec<SkillEntry>,
    pub agents: Vec<AgentEntry>,
    pub hooks: Vec<HookEntry>,
    pub rules: Vec<RuleEntry>,
    pub plugins: Vec<PluginEntry>,
    pub servers: Vec<ServerEntry>,
    pub diagnostics: Vec<Diagnostic>,
}

fn state(standing: &Standing) -> State {
    match standing {
        Standing::Active => State::Active,
        Standing::Held(_) => State::Held,
        Standing::Shadowed(_) => State::Shadowed,
        Standing::Disabled(_) => State::Disabled,
        Standing::Invalid(_) => State::Invalid,
    }
}

pub(super) fn inventory(
    snapshot: &Snapshot,
    permissions: &Permissions,
    workspace: &Shared,
    diagnostics: Vec<Diagnostic>,
) -> Inventory {
    let (pool, nested): (_, Vec<_>) = (&workspace.pool, lock(&snapshot.nested).values().cloned().collect());
    let hook = |hook: &Arc<Hook>| {
        let standing = match snapshot.hook_policy.standing(hook) {
            Standing::Active if hook.origin.source == Source::Skill => {
                Standing::Held("it starts when its skill is invoked".into())
            }
            Standing::Active if hook.origin.source == Source::Agent => {
                Standing::Held("it runs while its agent does".into())
            }
            standing => standing,
        };
        HookEntry::new(
            &hook.origin,
            &standing,
            hook.event,
            hook.matcher.text.clone(),
            hook.handler.kind().into(),
            hook.label.clone(),
        )
    };
    let skills =
        snapshot.catalog.skills.iter().chain(nested.iter().flat_map(|nested| &nested.catalog.skills)).map(|skill| {
            let (name, description, hint) =
                (skill.name.clone(), skill.description.clone(), skill.argument_hint.clone());
            let waiting = Standing::Held("it waits for a file that its `paths` match".into());
            let standing = if skill.paths.is_some() && skill.standing.is_active() { &waiting } else { &skill.standing };
            SkillEntry::new(
                &skill.origin,
                standing,
                name,
                description,
                hint,
                skill.is_for_user,
                skill.is_for_model,
                skill.header.to_object(),
            )
        });
    let agents = snapshot.agents.iter().map(|(agent, powers)| {
        let (prompt, header) = (agent.prompt(&workspace.layout.anchors.start), agent.header(powers.is_trusted));
        AgentEntry::new(&agent.origin, &agent.standing, agent.name.clone(), agent.description.clone(), prompt, header)
    });
    let rules = permissions
        .settings
        .rules
        .iter()
        .map(|rule| RuleEntry::new(&rule.origin, &rule.standing, rule.behavior, rule.text.clone()));
    let plugins = snapshot.plugins.iter().map(|plugin| {
        PluginEntry::new(
            &plugin.origin,
            &plugin.standing,
            plugin.id.clone(),
            plugin.name.clone(),
            plugin.version.clone(),
            snapshot.bin_of(plugin).map(|bin| bin.to_string_lossy().into_owned()),
        )
    });
    let servers = snapshot.servers.iter().map(|server| {
        let entry = ServerEntry::new(
            &server.origin,
            &server.standing,
            server.name.clone(),
            server.transport.clone(),
            server.digest.clone(),
        );
        ServerEntry { reason: entry.reason.or_else(|| pool.started(server)?.failure()), ..entry }
    });
    Inventory {
        trust: snapshot.trust,
        skills: skills.collect(),
        agents: agents.collect(),
        hooks: snapshot.all_hooks().map(hook).collect(),
        rules: rules.collect(),
        plugins: plugins.collect(),
        servers: servers.collect(),
        diagnostics,
    }
}
