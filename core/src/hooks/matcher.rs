//! A hook group's `matcher`: everything, exact names, or a regex.

use fancy_regex::{Error, Regex, RegexBuilder};

use crate::limits;
use crate::wire::Event;
use agentcore_policy::tools::canonical_tool;

#[derive(Clone, Debug, Default)]
pub(crate) struct Matcher {
    pub text: String,
    pub(super) form: Form,
    /// With each `__*` read as a glob, and so for no other server.
    as_meant: Option<Box<Regex>>,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Form {
    #[default]
    Everything,
    Names(Vec<String>),
    Regex(Box<Regex>),
}

/// `\w` and `\d` as JavaScript means them. Each of Unicode's would also fill a sixth of what a matcher may compile to.
fn with_ascii_classes(regex: &str) -> String {
    let classes = [(r"\w", "[[:word:]]"), (r"\W", "[[:^word:]]"), (r"\d", "[0-9]"), (r"\D", "[^0-9]")];
    let replace =
        |piece: &str| classes.iter().fold(piece.to_owned(), |piece, (short, long)| piece.replace(short, long));
    regex.split(r"\\").map(replace).collect::<Vec<_>>().join(r"\\")
}

fn compile(text: &str) -> Result<Box<Regex>, String> {
    let regex = RegexBuilder::new(&with_ascii_classes(text))
        .backtrack_limit(limits::REGEX_BACKTRACKS)
        .delegate_size_limit(limits::REGEX_BYTES)
        .build();
    regex.map(Box::new).map_err(|error| {
        if let Error::CompileError(_) = error {
            return format!("{text:?} is too complex, or uses what is not supported: {error}");
        }
        let advice = text.split_once('(').map(|(tool, _)| format!("; use {tool:?}, and put the rule in \"if\""));
        format!("{text:?} is not a regex{}", advice.unwrap_or_default())
    })
}

impl Matcher {
    pub fn new(text: &str, event: Event) -> Result<Self, String> {
        agentcore_policy::refuse_invisible(text)?;
        let separators = if matches!(event, Event::FileChanged | Event::StopFailure) { "_|" } else { "_|, -" };
        let form = if matches!(text.trim(), "" | "*") || event.matcher_field().is_none() {
            Form::Everything
        } else if text.chars().all(|c| c.is_ascii_alphanumeric() || separators.contains(c)) {
            let names = text.split(['|', ',']).map(str::trim);
            Form::Names(
                names
                    .map(|name| if event.is_about_a_tool() { canonical_tool(name) } else { name }.to_owned())
                    .collect(),
            )
        } else {
            Form::Regex(compile(text)?)
        };
        let has_glob = matches!(form, Form::Regex(_)) && text.contains("mcp__") && text.contains("__*");
        let as_meant = has_glob.then(|| compile(&format!("^(?:{})$", text.replace("__*", "__.*")))).transpose()?;
        Ok(Self { text: text.to_owned(), form, as_meant })
    }

    /// A regex that runs out of steps counts as a match, so that no guard is skipped.
    pub fn matches(&self, subject: &str) -> bool {
        match &self.form {
            Form::Everything => true,
            Form::Names(names) => names.iter().any(|name| name == subject),
            Form::Regex(regex) => regex.is_match(subject).unwrap_or(true),
        }
    }

    /// For FileChanged, whose matcher is also the list of files to watch.
    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.text.split('|').map(str::trim).filter(|name| !matches!(*name, "" | "*") && !name.contains('/'))
    }

    /// `mcp__server__`, if this holds `mcp__server__*`: meant as a glob, but as a regex it matches other servers too.
    pub fn meant_prefix(&self) -> Option<&str> {
        let mut words = self.text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-*".contains(c));
        words.find_map(|word| word.strip_suffix('*').filter(|own| own.starts_with("mcp__") && own.ends_with("__")))
    }

    /// Whether its author meant it to match `subject`, which it does.
    pub fn is_meant_for(&self, subject: &str) -> bool {
        self.as_meant.as_ref().is_none_or(|regex| regex.is_match(subject).unwrap_or(false))
    }
}
