//! The format of a case: some files, one action, and what is expected of it.

use std::collections::BTreeMap;
use std::path::Path;

use agentcore::{Error, Event, Mode, Object, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expect::Expect;
use crate::state_file::file_error;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub tool: String,
    pub input: Object,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Firing {
    name: Event,
    #[serde(default)]
    input: Object,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Use {
    pub name: String,
    #[serde(default)]
    pub args: String,
    #[serde(default = "by_user")]
    pub by: String,
}

fn by_user() -> String {
    "user".into()
}

/// One thing for a host to do.
#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Step {
    Authorize(Call),
    Emit { event: Event, fields: Object },
    Listing,
    Skill(Use),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Call,
    Event,
    Skill,
}

/// An unknown key is refused, since a misspelt one would test nothing.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub why: Option<String>,
    pub files: Option<Object>,
    pub symlinks: Option<BTreeMap<String, String>>,
    pub mode: Option<Mode>,
    call: Option<Call>,
    event: Option<Firing>,
    skill: Option<Use>,
    #[serde(default)]
    then: Vec<Call>,
    pub expect: Expect,
    #[serde(rename = "basis")]
    _basis: Option<IgnoredAny>,
    #[serde(rename = "reference")]
    _reference: Option<IgnoredAny>,
}

impl Case {
    pub fn action(&self) -> Action {
        match (&self.call, &self.event) {
            (Some(_), _) => Action::Call,
            (_, Some(_)) => Action::Event,
            _ => Action::Skill,
        }
    }

    /// Settings beside `project` and `home` are read by nothing.
    fn misplaced_file(&self) -> Option<&String> {
        let mut names = self.files.iter().flat_map(Object::keys);
        let is_laid_out =
            names.clone().any(|name| ["home/", "managed/", "project/"].iter().any(|top| name.contains(top)));
        names.find(|name| !is_laid_out && name.starts_with(".claude/settings"))
    }

    fn fault(&self) -> Option<String> {
        let actions = [self.call.is_some(), self.event.is_some(), self.skill.is_some()];
        if actions.into_iter().filter(|is_there| *is_there).count() != 1 {
            Some("a case needs exactly one of \"call\", \"event\" and \"skill\"".into())
        } else if !self.then.is_empty() && self.skill.is_none() {
            Some("\"then\" goes only with \"skill\"".into())
        } else if self.then.len() != self.expect.decisions.as_ref().map_or(0, Vec::len) && self.skill.is_some() {
            Some("\"decisions\" must hold one for each call in \"then\"".into())
        } else if let Some(name) = self.misplaced_file() {
            Some(format!("{name} lies above the project; write project/{name}"))
        } else {
            self.expect.fault(self.action())
        }
    }

    pub fn steps(&self) -> Vec<Step> {
        let event = self.event.iter().map(|Firing { name, input }| {
            let id = input.contains_key("tool_name").then(|| ("tool_use_id".to_owned(), "call_1".into()));
            Step::Emit { event: *name, fields: id.into_iter().chain(input.clone()).collect() }
        });
        let skill = self.skill.iter().flat_map(|skill| [Step::Listing, Step::Skill(skill.clone())]);
        event.chain(skill).chain(self.call.iter().chain(&self.then).cloned().map(Step::Authorize)).collect()
    }
}

/// A case as it stands in its file.
pub struct Written {
    pub file: String,
    pub line: usize,
    pub case: Case,
    text: String,
}

impl Written {
    /// With `${ROOT}` filled in.
    pub fn rooted(&self, root: &Path) -> Result<Case> {
        let quoted = Value::from(root.to_string_lossy()).to_string();
        agentcore::parse_json(&self.file, &self.text.replace("${ROOT}", &quoted[1..quoted.len() - 1]))
    }
}

/// A file holds one JSON object after another, on one line each or on several.
pub fn read(path: &Path) -> Result<Vec<Written>> {
    let whole = std::fs::read(path).and_then(|bytes| agentcore::decode_text(&bytes));
    let (whole, file) = (&whole.map_err(|error| file_error(path, error))?, path.display().to_string());
    let mut values = serde_json::Deserializer::from_str(whole).into_iter::<IgnoredAny>();
    let (mut cases, mut start, mut last_line) = (Vec::new(), 0, 1);
    while let Some(value) = values.next() {
        value.map_err(|error| Error::invalid_input(format!("{file}: {error}")))?;
        let stretch = &whole[start..values.byte_offset()];
        (start, last_line) = (values.byte_offset(), last_line + stretch.matches('\n').count());
        let text = stretch.trim_start().to_owned();
        let line = last_line - text.matches('\n').count();
        if !text.starts_with('{') {
            return Err(Error::invalid_input(format!("{file}:{line}: write one object after another, with no list")));
        }
        let case: Case =
            agentcore::from_json(&format!("{file}:{line}"), agentcore::parse_json(&format!("{file}:{line}"), &text)?)?;
        if let Some(fault) = case.fault() {
            return Err(Error::invalid_input(format!("{file}:{line}: {fault}")));
        }
        cases.push(Written { file: file.clone(), line, case, text });
    }
    if cases.is_empty() { Err(Error::invalid_input(format!("{file}: it holds no case"))) } else { Ok(cases) }
}
