//! Faults in skills and agents that load here, but not everywhere, or not as their author meant.

use std::path::Path;

use super::header::Header;
use super::{Agent, Skill, frontmatter};
use crate::diagnostic::{Code, Diagnostics, Place};
use crate::source::Standing;
use crate::{files, limits};

/// Those of the open format, and those that Claude Code adds.
#[rustfmt::skip]
const SKILL_KEYS: &[&str] = &[
    "allowed-tools", "compatibility", "description", "license", "metadata", "name",
    "agent", "argument-hint", "arguments", "background", "context", "disable-model-invocation", "disallowed-tools",
    "effort", "hooks", "model", "paths", "shell", "user-invocable", "when_to_use",
];
const AGENT_KEYS: &[&str] = &["description", "hooks", "mcpServers", "model", "name", "permissionMode", "skills"];
const NAME_CHARS: usize = 64;
const TEXT_CHARS: [(&str, usize); 2] = [("description", 1024), ("compatibility", 500)];
const BODY_LINES: usize = 500;

fn loose_yaml(place: &Place, diagnostics: &Diagnostics) -> Option<()> {
    let text = files::read_text(Path::new(place.file.as_deref()?), limits::SKILL_FILE_BYTES).ok()??;
    let line = frontmatter::repaired_line(&text)?;
    diagnostics.warn(
        Code::LooseYaml,
        &place.at(line),
        "the header is not valid YAML, so other tools may skip this file",
    );
    Some(())
}

fn name_fault(name: &str, folder: &str) -> Option<String> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if name.len() > NAME_CHARS || !name.split('-').all(is_word) {
        return Some(format!("it must be at most {NAME_CHARS} of a-z and 0-9, with single hyphens between words"));
    }
    (name != folder).then(|| format!("it must be the name of its folder, {folder}"))
}

fn open_format(skill: &Skill, folder: &Path, header: &Header<'_>, diagnostics: &Diagnostics) {
    let place = skill.origin.place.at(1);
    let missing: Vec<_> = ["name", "description"].into_iter().filter(|key| header.text(key).is_none()).collect();
    if !missing.is_empty() {
        diagnostics.warn(Code::SkillFormat, &place, format!("a skill's header needs a {}", missing.join(" and a ")));
    }
    if let Some((entry, cause)) =
        header.0.get("name").zip(header.text("name").and_then(|name| name_fault(&name, &files::file_name(folder))))
    {
        entry.warn(Code::SkillFormat, cause);
    }
    for (key, limit) in TEXT_CHARS {
        let length = header.text(key).map_or(0, |text| text.chars().count());
        if let Some(entry) = header.0.get(key).filter(|_| length > limit) {
            entry.warn(Code::SkillFormat, format!("it has {length} characters, and may have {limit}"));
        }
    }
    if let Some(metadata) = header.0.get("metadata")
        && !metadata.members().is_some_and(|members| members.iter().all(|(_, value)| value.scalar().is_some()))
    {
        metadata.warn(Code::SkillFormat, "it must map names to text");
    }
    let is_foreign =
        |key: &&str| *key != "tools" && !SKILL_KEYS.contains(key) && header.0.meant_key(key, SKILL_KEYS).is_none();
    let foreign: Vec<_> = header.0.keys().filter(is_foreign).collect();
    if let Some(first) = foreign.first().and_then(|key| header.0.get(key)) {
        let cause = format!("keys of your own belong under metadata: {}", foreign.join(", "));
        diagnostics.warn(Code::SkillFormat, &first.place(), cause);
    }
    let lines = skill.body.text().lines().count();
    if lines > BODY_LINES {
        let cause = format!("the body has {lines} lines; move what exceeds {BODY_LINES} to files that it names");
        diagnostics.warn(Code::SkillFormat, &skill.origin.place, cause);
    }
}

/// Where the body uses the argument at this position. Loading reports prices such as `$1.50`.
fn argument_use(body: &str, placeholder: &str) -> Option<usize> {
    let is_use = |at: &usize| {
        let goes_on = matches!(
            &body.as_bytes()[at + placeholder.len()..],
            [b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] | [b'.' | b',', b'0'..=b'9', ..]
        );
        !goes_on && !body[..*at].ends_with('\\')
    };
    body.match_indices(placeholder).map(|(at, _)| at).find(is_use)
}

/// Warns of each key that we read as `meant`, unless it is spelt `usual`.
fn report_other_spellings(header: &Header<'_>, meant: &str, usual: &str) {
    for entry in header.spellings(meant).into_iter().filter(|key| *key != usual).filter_map(|key| header.0.get(key)) {
        entry.warn(Code::UnknownKey, format!("it is read here, but other tools may ignore it; did you mean {usual}?"));
    }
}

pub(crate) fn skill(skill: &Skill, diagnostics: &Diagnostics) {
    if matches!(skill.standing, Standing::Invalid(_)) {
        return;
    }
    let (header, body) = (Header(skill.header.root(diagnostics)), skill.body.text());
    let is_read_as_written = |key: &&str| {
        *key != "disallowed-tools" && (*key != "allowed-tools" || header.spellings("disallowed-tools").is_empty())
    };
    header.0.report_misspelt_keys(&SKILL_KEYS.iter().copied().filter(is_read_as_written).collect::<Vec<_>>());
    report_other_spellings(&header, "disallowed-tools", "disallowed-tools");
    header
        .0
        .get("tools")
        .inspect(|entry| entry.warn(Code::UnknownKey, "it has no effect in a skill; did you mean allowed-tools?"));
    loose_yaml(&skill.origin.place, diagnostics);
    skill.folder.as_ref().inspect(|folder| open_format(skill, folder, &header, diagnostics));
    let has_first = ["$0", "$ARGUMENTS[0]"].iter().any(|first| argument_use(body, first).is_some());
    if let Some(at) = argument_use(body, "$1").filter(|_| !has_first && skill.argument_names.is_empty()) {
        let place = skill.origin.place.at(skill.body.line_of(at));
        diagnostics.warn(
            Code::SkillArgument,
            &place,
            "$1 is replaced by the second argument, and nothing uses the first",
        );
    }
}

pub(crate) fn agent(agent: &Agent, diagnostics: &Diagnostics) {
    let header = Header(agent.header.root(diagnostics));
    header.0.report_misspelt_keys(AGENT_KEYS);
    report_other_spellings(&header, "disallowed-tools", "disallowedTools");
    if header.0.get("tools").is_none() {
        ["tools", "allowed-tools"].iter().for_each(|meant| report_other_spellings(&header, meant, "tools"));
    }
    loose_yaml(&agent.origin.place, diagnostics);
}
