//! The setting `agent`, which names the agent that a conversation runs as.

use std::sync::Arc;

use agentcore_policy::Rule;

use super::Powers;
use crate::diagnostic::Code;
use crate::document::Entry;
use crate::plugins::Plugin;
use crate::settings::Settings;
use crate::skills::{Agent, GENERAL_PURPOSE};
use crate::source::{Origin, Source, Standing};

/// What the settings say about the agent of a session for which the host names none.
#[derive(Default)]
pub(crate) struct MainAgent {
    /// The session runs as this agent.
    pub name: Option<String>,
    /// A project that is not trusted names this agent. Only its restrictions count, on top of those of `name`.
    pub untrusted_name: Option<String>,
    /// A setting that names no usable agent makes every call ask, because that agent may have restricted tools.
    pub broken_rules: Vec<Arc<Rule>>,
}

impl MainAgent {
    /// The highest settings file that has the key wins. A plugin's `settings.json` ranks below them all.
    pub fn load(settings: &Settings<'_>, plugins: &[Plugin], agents: &[(Agent, Powers)]) -> Self {
        let (mut main, mut of_plugins) = (Self::default(), Vec::new());
        for plugin in plugins.iter().filter(|plugin| plugin.standing.is_active()) {
            match settings.read(&plugin.bundle.root.join("settings.json"), plugin.origin.owner) {
                Ok(document) => of_plugins.extend(document.map(|document| (plugin, document))),
                Err(fault) => main
                    .broken_rules
                    .push(Rule::broken("", plugin.origin.clone(), format!("{fault}; it may name an agent")).into()),
            }
        }
        let is_heeded = |origin: &Origin| settings.trust.heeds(origin.owner);
        let heeded = settings.heeded("agent").next_back().map(|(_, entry)| (entry, None)).or_else(|| {
            let mut files = of_plugins.iter();
            files.find_map(|(plugin, file)| Some((file.root(settings.diagnostics).get("agent")?, Some(&*plugin.name))))
        });
        main.name = heeded.and_then(|(entry, plugin)| main.resolve(&entry, plugin, agents));
        let untrusted = settings.everywhere("agent").next_back().filter(|(origin, _)| !is_heeded(origin));
        main.untrusted_name = untrusted.and_then(|(_, entry)| main.resolve(&entry, None, agents));
        main.untrusted_name.take_if(|name| Some(&*name) == main.name.as_ref());
        main
    }

    /// Returns the full name of the agent that `entry` names, or makes every call ask if there is none.
    ///
    /// A plugin's agent may be named without its prefix: by that `plugin`, or by anyone if no other agent is so named.
    fn resolve(&mut self, entry: &Entry<'_>, plugin: Option<&str>, agents: &[(Agent, Powers)]) -> Option<String> {
        let written = entry.spelled().unwrap_or_else(|| entry.to_value().to_string());
        let agents = agents.iter().map(|(agent, _)| agent);
        let names = agents.filter(|agent| matches!(agent.standing, Standing::Active | Standing::Invalid(_)));
        let names = names.map(|agent| &agent.name);
        let exact = |wanted: &str| names.clone().find(|name| *name == wanted);
        let unique = || {
            let mut prefixed = names.clone().filter(|name| name.rsplit(':').next() == Some(&written));
            prefixed.next().filter(|_| prefixed.next().is_none())
        };
        let found = plugin.and_then(|plugin| exact(&format!("{plugin}:{written}")));
        let found = found.or_else(|| exact(&written)).or_else(unique);
        if found.is_none() && !written.is_empty() && written != GENERAL_PURPOSE {
            entry.error(Code::InvalidValue, format!("no agent named {written:?} is in force, so every call asks"));
            let reason =
                format!("{} names the agent {written}, which is missing and may restrict tools", entry.place());
            self.broken_rules.push(Rule::broken("", Origin::new(Source::Agent, entry.place()), reason).into());
        }
        found.cloned()
    }
}
