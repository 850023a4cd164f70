//! One skill or command, as loaded.

use std::path::PathBuf;
use std::sync::Arc;

use super::discover::Found;
use super::header::{Body, Header, Markdown};
use super::paths::PathFilter;
use crate::bundle::Bundle;
use crate::diagnostic::{Code, Diagnostics};
use crate::document::{Document, Entry};
use crate::limits;
use crate::source::{Origin, Standing};
use crate::wire::{Effort, Fork};

const KEYS: &[&str] = &[
    "allowed-tools",
    "argument-hint",
    "description",
    "disable-model-invocation",
    "hooks",
    "name",
    "user-invocable",
    "when_to_use",
];
const SUMMARY_CHARS: usize = 100;

#[derive(Debug)]
pub(crate) struct Skill {
    pub name: String,
    /// The header's `name`, if it differs.
    pub label: Option<String>,
    pub description: String,
    pub when_to_use: Option<String>,
    pub argument_hint: Option<String>,
    pub(super) argument_names: Vec<String>,
    pub is_for_model: bool,
    pub is_for_user: bool,
    /// The listing gives only its name.
    pub is_name_only: bool,
    pub allowed_tools: Vec<String>,
    pub disallowed_tools: Vec<String>,
    pub hooks: Option<Document>,
    /// A header that could not be used seems to hold `disallowed-tools` or a guard.
    pub has_lost_guards: bool,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub fork: Option<Fork>,
    /// A session knows of it only once it has touched one of these.
    pub paths: Option<Box<PathFilter>>,
    pub uses_powershell: bool,
    pub header: Document,
    pub body: Body,
    /// The folder of its `SKILL.md`. A command has none.
    pub folder: Option<PathBuf>,
    /// Where its file really is.
    pub real: PathBuf,
    /// A link leads out of its project.
    pub is_linked_out: bool,
    pub plugin: Option<Arc<Bundle>>,
    pub origin: Origin,
    pub standing: Standing,
}

/// The first line of text, for a skill without a description.
fn summary(body: &str) -> String {
    let mut lines = body.lines().map(|line| line.trim().trim_start_matches('#').trim());
    let line = lines.find(|line| !line.is_empty()).unwrap_or_default();
    if line.chars().count() <= SUMMARY_CHARS { line.to_owned() } else { format!("{line:.*}...", SUMMARY_CHARS - 3) }
}

/// YAML reads `[file]` as a list.
fn argument_hint(header: &Header<'_>) -> Option<String> {
    let Some(words) = header.0.get("argument-hint")?.items() else { return header.text("argument-hint") };
    Some(format!("[{}]", words.iter().filter_map(Entry::spelled).collect::<Vec<_>>().join(", ")))
}

fn effort(header: &Header<'_>) -> Option<Effort> {
    let effort = header.text("effort")?.to_lowercase().parse();
    effort.inspect_err(|error| drop(header.0.get("effort").inspect(|entry| entry.warn(Code::InvalidValue, error)))).ok()
}

/// Where the body has something like `$1.50` or `$2,000`, which an argument would replace.
fn price(body: &str) -> Option<usize> {
    let is_price = |at: &usize| {
        matches!(&body.as_bytes()[at + 1..], [b'0'..=b'9', b'.' | b',', b'0'..=b'9', ..])
            && !body[..*at].ends_with('\\')
    };
    memchr::memchr_iter(b'$', body.as_bytes()).find(is_price)
}

impl Skill {
    pub(super) fn parse(found: Found<'_>, diagnostics: &Diagnostics) -> Self {
        let Found { name, folder, real, text, fault, origin, from } = found;
        let Markdown { header: document, body, is_lost, unread } = Markdown::parse(text, &origin.place, diagnostics);
        let header = Header(document.root(diagnostics));
        header.report_near_misses(KEYS);
        if let Some(at) = price(body.text()) {
            let token = &body.text()[at..at + 2];
            diagnostics.warn(
                Code::SkillArgument,
                &origin.place.at(body.line_of(at)),
                format!("an argument replaces {token}; write \\{token} to keep it"),
            );
        }
        let plugin = from.plugin.as_ref().map(|(_, bundle)| bundle.clone());
        let unset = plugin.as_ref().and_then(|plugin| plugin.lacks(body.text()));
        unset.as_ref().inspect(|cause| diagnostics.error(Code::UnsetOption, &origin.place, cause));

        let (mut name, mut label) = (name.to_owned(), header.text("name").filter(|_| folder.is_some()));
        if let Some((prefix, bundle)) = &from.plugin {
            let own = label.take_if(|_| folder == Some(&bundle.root)).unwrap_or(name);
            name = format!("{prefix}:{}", own.strip_prefix(&format!("{prefix}:")).unwrap_or(&own));
            label.take_if(|label| *label == own);
        }
        let (description, (disallowed_tools, has_unread_rule)) =
            (header.text("description"), header.disallowed_tools());
        Self {
            label: label.filter(|label| *label != name),
            name,
            is_for_model: !is_lost
                && header.flag("disable-model-invocation") != Some(true)
                && (plugin.is_none() || description.is_some()),
            is_for_user: header.flag("user-invocable").unwrap_or(true),
            is_name_only: false,
            description: description.unwrap_or_else(|| summary(body.text())),
            when_to_use: header.text("when_to_use"),
            argument_hint: argument_hint(&header),
            argument_names: header.words("arguments").into_iter().take(limits::SKILL_ARGUMENT_NAMES).collect(),
            allowed_tools: header.words("allowed-tools"),
            disallowed_tools,
            hooks: header.0.get("hooks").map(|hooks| hooks.detach()),
            has_lost_guards: has_unread_rule
                || ["disallowed-tools", "disallowed_tools", "disallowedTools"].iter().any(|key| unread.contains(key))
                || unread.contains("PreToolUse"),
            model: header.text("model").filter(|model| model != "inherit"),
            effort: effort(&header),
            fork: header.text("context").filter(|context| context == "fork").map(|_| Fork {
                agent: header.text("agent").unwrap_or_else(|| "general-purpose".into()),
                background: header.flag("background").unwrap_or(true),
            }),
            paths: folder.and_then(|_| PathFilter::read(&header)).map(Box::new),
            uses_powershell: header.text("shell").is_some_and(|shell| shell == "powershell"),
            body,
            folder: folder.map(PathBuf::from),
            real: real.to_owned(),
            is_linked_out: from.is_left_by(real),
            plugin,
            origin,
            standing: fault.map(str::to_owned).or(unset).map_or(Standing::Active, Standing::Invalid),
            header: document,
        }
    }

    /// Whether invoking it does more than add text, so that the model needs approval.
    pub fn has_powers(&self) -> bool {
        !self.allowed_tools.is_empty() || self.hooks.is_some()
    }

    /// The header's `name`, and for a plugin's skill that with and without the prefix.
    pub fn aliases(&self) -> Vec<String> {
        let Some((plugin, _)) = self.plugin.as_ref().and_then(|_| self.name.split_once(':')) else {
            return Vec::from_iter(self.label.clone());
        };
        let written = self.folder.as_ref().and_then(|_| self.header.root(&Default::default()).get("name")?.spelled());
        let bare = written.as_deref().map(|name| name.strip_prefix(&format!("{plugin}:")).unwrap_or(name));
        bare.map_or_else(Vec::new, |bare| vec![format!("{plugin}:{bare}"), bare.to_owned()])
    }

    /// Its inline shell commands as written.
    pub fn inline_commands(&self) -> impl Iterator<Item = &str> {
        super::inline::split(self.body.text()).into_iter().filter_map(|span| span.is_command.then_some(span.text))
    }
}
