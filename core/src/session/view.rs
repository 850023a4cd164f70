//! The workspace as one session sees it at one moment. A call keeps its view to its end, whatever changes meanwhile.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::agents::Purpose;
use super::agents::restrictions::AgentRestrictions;
use super::calls::own_tools::OwnTool;
use super::skills::known_skills::KnownSkills;
use super::{Live, Session};
use crate::diagnostic::Place;
use crate::hooks::{self, Handler, Hook, HookTable, Selected};
use crate::mcp::ServerConfig;
use crate::runtime::lock;
use crate::source::{Origin, Owner, Source};
use crate::wire::{Behavior, Event, Mode, Object, ReasonKind};
use crate::workspace::{self, Permissions, Powers, Shared, Snapshot};
use crate::{Result, Service};
use agentcore_policy::shell::Setting;
use agentcore_policy::{
    Action, Answer, HostTool, Lowered, Policy, Request, Rule, RuleSet, Ruling, ToolInfo, ToolList, Tools, Who,
};

pub(super) struct View {
    pub workspace: Arc<Shared>,
    pub snapshot: Arc<Snapshot>,
    pub permissions: Arc<Permissions>,
    pub mode: Mode,
    cwd: Option<PathBuf>,
    /// The workspace's, and those that were granted to the session or brought by its skills and agents.
    rules: Vec<Arc<RuleSet>>,
    /// A call must be within each.
    tool_lists: Vec<Arc<ToolList>>,
    /// Callbacks, and the hooks of its skills and agents.
    hooks: HookTable,
    /// Those that run once, each with its skill's name.
    pub once_hooks: Vec<(Arc<Hook>, String)>,
    /// The tools that the host has added. A subagent's own come first.
    pub own_tools: Vec<Arc<OwnTool>>,
    directories: Vec<PathBuf>,
    readable: Vec<PathBuf>,
    pub skills: KnownSkills,
    pub agent_type: Option<String>,
    /// The agents that it and its ancestors run as.
    agents: Vec<String>,
    /// Whose agent hook it is the session of, if it is one.
    pub judge: Option<Owner>,
    /// Its events have none of the common fields that most sessions lack.
    pub has_usual_fields: bool,
    /// A Stop hook has continued a turn that is not over.
    pub has_stops: bool,
    /// How often the watcher had rung when it was made.
    pub rings: u64,
}

/// What a session and its ancestors add to the snapshot.
#[derive(Default)]
struct Additions {
    rules: Vec<Arc<Rule>>,
    tool_lists: Vec<Arc<ToolList>>,
    hooks: Vec<Arc<Hook>>,
    once_hooks: Vec<(Arc<Hook>, String)>,
}

fn ask_about_everything(reason: String) -> Arc<Rule> {
    Rule::broken("", Origin::new(Source::Session, Place::default()), reason).into()
}

impl Additions {
    fn restrict(&mut self, restrictions: AgentRestrictions) {
        self.rules.extend(restrictions.rules);
        self.tool_lists.extend(restrictions.tool_lists);
        self.hooks.extend(restrictions.held_guards);
    }

    fn add(&mut self, live: &Live, purpose: Option<Purpose>, snapshot: &Snapshot, skills: &KnownSkills) {
        let adapt = |hook: &Arc<Hook>| if purpose.is_some() { hook.for_subagent() } else { hook.clone() };
        self.hooks.extend(live.callbacks.iter().map(|(_, hook)| adapt(hook)));
        // No file can define an agent hook's judge by taking its name.
        let name = live.state.agent.as_ref().filter(|_| !matches!(purpose, Some(Purpose::Judge(_))));
        if let Some(definition @ (_, powers)) = name.and_then(|name| snapshot.agent(name)) {
            self.restrict(AgentRestrictions::of(definition, snapshot, skills));
            self.hooks.extend(powers.hooks.iter().map(adapt));
            let built_in = snapshot.binding_built_in(&definition.0.name).filter(|own| !std::ptr::eq(*own, definition));
            built_in.into_iter().for_each(|own| self.restrict(AgentRestrictions::of(own, snapshot, skills)));
        } else if let Some(name) = name.filter(|_| live.state.has_definition) {
            self.rules.push(ask_about_everything(format!(
                "the definition of the agent {name} is gone, and it may have restricted tools"
            )));
        }
        let lost = live
            .state
            .skills
            .iter()
            .filter(|active| active.has_lost_guards(skills.find(&active.name).map(|known| known.powers)));
        self.rules.extend(lost.map(|active| {
            ask_about_everything(format!(
                "the skill {} has lost the restrictions that it was invoked with",
                active.name
            ))
        }));
        let active = || live.state.skills.iter().filter_map(|active| Some((active, skills.find(&active.name)?.powers)));
        let ruling = active().filter(|(active, _)| active.has_rules && !active.is_preloaded).map(|(_, powers)| powers);
        self.tool_lists.extend(Powers::tool_list(ruling, || "the allowed-tools of the skills in use".into()));
        for (active, powers) in active() {
            let grants = !active.is_preloaded
                && active.grants.as_ref().is_none_or(|approved| *approved == powers.digest_of_grants());
            let holds = |rule: &&Arc<Rule>| active.has_rules && (grants || rule.behavior != Behavior::Allow);
            self.rules.extend(powers.rules.iter().filter(holds).cloned());
            self.rules.extend(powers.broken_rules.iter().cloned());
            for hook in powers.hooks.iter().map(adapt) {
                if hook.runs_once && active.spent_hooks.contains(hook.digest()) {
                    continue;
                }
                self.once_hooks.extend(hook.runs_once.then(|| (hook.clone(), active.name.clone())));
                self.hooks.push(hook);
            }
        }
    }
}

impl View {
    pub fn new(session: &Session) -> Result<Self> {
        let workspace = &session.0.family.workspace;
        let (rings, current) = (*workspace.rings.borrow(), workspace.current());
        let mut layers: Vec<_> =
            session.lineage().map(|own| (own.0.role.as_ref(), lock(&own.0.live).clone())).collect();
        layers.reverse();
        if layers.iter().any(|(_, live)| live.is_closed) {
            return Err(workspace::closed("session"));
        } else if current.is_closed {
            return Err(workspace::closed("workspace"));
        }
        let (snapshot, settings) = (&current.snapshot, &current.permissions.settings);
        // The setting `agent` is no part of the saved state, so that it follows a reload as a rule does.
        let main = &mut layers[0].1.state.agent;
        let follows_settings = main.is_none();
        *main = main.take().or_else(|| snapshot.main_agent.name.clone());
        let states = || layers.iter().map(|(_, live)| &live.state);
        let skills = KnownSkills::new(workspace, &current, states());

        let origin = Origin::new(Source::Session, Place::default());
        let granted = states().flat_map(|state| {
            state.rules.iter().filter(|own| own.behavior != Behavior::Allow || !state.is_withdrawn(&own.rule, snapshot))
        });
        let granted = granted
            .filter_map(|own| settings.compile(&own.rule, own.behavior, origin.clone(), &workspace.layout).in_force());
        let hooks = current.callbacks.iter().map(|(_, hook)| hook.clone()).collect();
        let mut added = Additions { rules: granted.collect(), hooks, ..Additions::default() };
        if follows_settings {
            added.restrict(AgentRestrictions::of_settings(snapshot, &skills));
        }
        let mut judge = None;
        for (role, live) in &layers {
            if let Some(Purpose::Judge(owner)) = role.map(|role| role.purpose) {
                judge = Some(owner);
                added.hooks.retain(|hook| hook.event != Event::SubagentStop);
            }
            added.add(live, role.map(|role| role.purpose), snapshot, &skills);
        }

        let fixed = [&workspace.layout.anchors.start].into_iter().chain(&workspace.options.add_dirs);
        let directories =
            fixed.chain(settings.directories.iter().map(|(_, path)| path)).chain(states().flat_map(|state| {
                state.directories.iter().filter(|path| !state.is_withdrawn(&path.to_string_lossy(), snapshot))
            }));
        let invoked = states().flat_map(|state| &state.invoked).filter_map(|name| skills.find(name)?.readable_folder());
        let transcript = judge.map(|_| crate::files::resolve(&session.root().transcript_path()));
        let mode =
            layers.iter().rfind(|(_, live)| live.has_own_mode).map_or(Mode::Default, |(_, live)| live.state.mode);
        let mut subagents = layers.iter().filter(|(_, live)| !live.has_own_mode);
        let agents_mode = subagents.find_map(|(_, live)| snapshot.agent(live.state.agent.as_ref()?)?.0.mode);
        let is_usable = settings.permits(mode) && (mode != Mode::Auto || session.service(Service::Classify).is_some());
        let is_looking = |name: &String| snapshot.is_read_only_agent(name);
        let keeps_edits =
            mode != Mode::AcceptEdits || !states().filter_map(|state| state.agent.as_ref()).any(is_looking);
        let is_usable = is_usable && keeps_edits;
        let own_rules = (!added.rules.is_empty()).then(|| Arc::new(RuleSet::new(added.rules)));
        Ok(Self {
            workspace: workspace.clone(),
            snapshot: snapshot.clone(),
            permissions: current.permissions.clone(),
            mode: Some(mode).filter(|&mode| is_usable && mode != Mode::Default).or(agents_mode).unwrap_or_default(),
            cwd: states().rev().find_map(|state| state.cwd.clone()),
            rules: [current.permissions.rules.clone()].into_iter().chain(own_rules).collect(),
            tool_lists: added.tool_lists,
            hooks: HookTable::new(added.hooks),
            once_hooks: added.once_hooks,
            own_tools: layers.iter().rev().flat_map(|(_, live)| live.tools.iter().cloned()).collect(),
            directories: directories.cloned().collect(),
            readable: invoked.chain(session.root().0.files.spilled()).chain(transcript).collect(),
            agent_type: states().next_back().and_then(|state| state.agent.clone()),
            agents: states().filter_map(|state| state.agent.clone()).collect(),
            judge,
            has_usual_fields: states().all(|state| state.agent.is_none())
                && session.options().effort.is_none()
                && session.options().context_window.is_none(),
            has_stops: states().next_back().is_some_and(|state| !state.stops.is_empty()),
            rings,
            skills,
        })
    }

    pub fn cwd(&self) -> &Path {
        self.cwd.as_deref().unwrap_or(self.start())
    }

    /// Returns the directory that a call's paths start from, given the one that the host has named for it.
    pub fn cwd_of_call(&self, named: Option<&Path>) -> PathBuf {
        named.map_or_else(|| self.cwd().to_owned(), |cwd| crate::files::normalize(&self.start().join(cwd)))
    }

    pub fn start(&self) -> &Path {
        &self.workspace.layout.anchors.start
    }

    pub fn select<'a>(&self, event: Event, subject: &str, call: impl Fn() -> Option<&'a Lowered<'a>>) -> Vec<Selected> {
        // An agent hook is no subagent of the user's, and must not set off more of its kind.
        let skipped = usize::from(self.judge.is_some() && event == Event::SubagentStop);
        let tables = &[&self.snapshot.hook_table, &self.hooks][skipped..];
        let own = self.mappings().filter(|(_, own)| event.is_about_a_tool() && own.known_name() == Some(subject));
        let aliases: Vec<_> = own.map(|(name, _)| name).collect();
        let mut selected = hooks::select(tables, &self.snapshot.hook_policy, event, subject, &aliases, call);
        if let Some(judge) = self.judge {
            selected.retain(|selected| !matches!(selected.hook.handler, Handler::Model(_)));
            let is_below = |owner| judge == Owner::Policy && !matches!(owner, Owner::Policy | Owner::Host);
            selected.iter_mut().for_each(|selected| selected.may_rewrite &= !is_below(selected.hook.origin.owner));
        }
        selected
    }

    /// Selects the hooks of an event about a tool. The action is lowered only if a hook has an `if`.
    pub fn select_for(&self, event: Event, action: &Action) -> Vec<Selected> {
        let (policy, call) = (self.policy(), OnceCell::new());
        self.select(event, action.tool(), || Some(call.get_or_init(|| agentcore_policy::lower(&policy, action))))
    }

    /// Whatever their matchers, if they may run.
    pub fn hooks_of(&self, event: Event) -> impl Iterator<Item = &Arc<Hook>> {
        let all = self.snapshot.hook_table.of(event).iter().chain(self.hooks.of(event));
        all.filter(|hook| self.snapshot.hook_policy.standing(hook).is_active())
    }

    /// Those that may start, in order of rank.
    pub fn servers(&self) -> Vec<&Arc<ServerConfig>> {
        self.known_servers().filter(|server| server.standing.is_active()).collect()
    }

    /// All but those that belong to another agent.
    pub fn known_servers(&self) -> impl Iterator<Item = &Arc<ServerConfig>> {
        self.snapshot
            .servers
            .iter()
            .filter(|server| server.agent.as_ref().is_none_or(|name| self.agents.contains(name)))
    }

    pub fn shell_setting<'a>(&'a self, cwd: &'a Path) -> Setting<'a> {
        Setting { cwd, anchors: &self.workspace.layout.anchors, programs: &self.workspace.options.programs }
    }

    pub fn policy(&self) -> Policy<'_> {
        Policy {
            rules: &self.rules,
            tool_lists: &self.tool_lists,
            mode: self.mode,
            anchors: &self.workspace.layout.anchors,
            directories: &self.directories,
            readable: &self.readable,
            configuration: &self.snapshot.configuration,
            switches: &self.permissions.settings.switches,
            programs: &self.workspace.options.programs,
            tools: self,
            is_trusted: self.snapshot.trusts_repository(),
            has_approvers: [&self.snapshot.hook_table, &self.hooks]
                .iter()
                .any(|table| !table.of(Event::PermissionRequest).is_empty()),
        }
    }

    /// Decides a call that the session makes for itself, with no hook and no prompt. One that `is_granted` needs no
    /// allow rule, and every restriction still holds.
    pub fn decide_alone(&self, policy: &Policy<'_>, tool: &str, input: Object, is_granted: bool) -> Ruling {
        let mut request = Request::new(Action::known(tool, input, self.cwd().to_owned()), Vec::new());
        let grant = is_granted.then(|| Answer { behavior: Some(Behavior::Allow), ..Answer::default() });
        request.learn(policy, Who::Guards(0), grant);
        agentcore_policy::decide(policy, &request)
    }

    /// Returns whether a deny rule or a list of tools refuses this call.
    pub fn denies(&self, tool: &str, input: Object) -> bool {
        let reasons = self.decide_alone(&self.policy(), tool, input, true).reasons;
        reasons.iter().any(|reason| matches!(reason.kind, ReasonKind::DenyRule | ReasonKind::ToolList))
    }

    /// Returns whether a call changes nothing that the calls beside it could depend on.
    pub fn only_reads(&self, tool: &str, input: &Object) -> bool {
        let policy = self.policy();
        let action = Action::new(&policy, self.full_name(tool.to_owned()), input.clone(), self.cwd().to_owned());
        match action.tool() {
            "Agent" => input
                .get("subagent_type")
                .and_then(|name| name.as_str())
                .is_some_and(|name| self.snapshot.is_read_only_agent(name)),
            tool if tool.starts_with("mcp__") => self.is_marked_read_only(tool),
            _ => agentcore_policy::lower(&policy, &action).only_looks(),
        }
    }

    /// Returns the host's mapped tools by name: those that it has added, and then those of the option `tools`.
    pub fn mappings(&self) -> impl Iterator<Item = (&str, &HostTool)> {
        let added = self.own_tools.iter().filter_map(|own| Some((&*own.tool.name, own.mapping.as_ref()?)));
        added.chain(self.workspace.options.tools.iter().map(|(name, mapping)| (&**name, mapping)))
    }

    /// Returns whether every call of the tool is denied, which keeps it from the model.
    pub fn hides(&self, tool: &str) -> bool {
        self.policy().hides(tool)
    }
}

impl Tools for View {
    fn declared(&self, name: &str) -> Option<&HostTool> {
        let added = self.own_tools.iter().find(|own| own.tool.name == name).and_then(|own| own.mapping.as_ref());
        added.or_else(|| self.workspace.options.tools.get(name))
    }

    fn describe(&self, tool: &str, input: &Object) -> ToolInfo {
        if tool == "Skill" {
            let known = input.get("skill").and_then(|name| self.skills.find(name.as_str()?));
            return ToolInfo {
                skill: known.map(|known| (known.name.to_owned(), known.skill.has_powers())),
                aliases: known.map(|known| known.skill.aliases()).unwrap_or_default(),
                ..ToolInfo::default()
            };
        }
        let (server, needs_person) = self.server_of(tool).unzip();
        ToolInfo {
            server: server.map(|server| server.tool_prefix.clone()),
            needs_person: needs_person == Some(true),
            is_unresolved: self.is_unresolved(tool),
            ..ToolInfo::default()
        }
    }
}
