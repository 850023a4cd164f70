//! Write and Edit. Both replace the file in one step, and keep its mode, byte order mark and line ends.

use std::fs::Metadata;
use std::io::{self, Read};
use std::time::Duration;

use agentcore_policy::JudgedPath;
use serde::Deserialize;
use serde_json::{Value, json};
use similar::TextDiff;

use super::read::{describe, open};
use super::text::{TextFile, to_crlf, to_lf};
use super::{Output, ToolOutcome};
use crate::limits;
use crate::platform::Folder;
use crate::runtime::Cancellation;

/// After this long, a patch is still right but need not be the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);
const CONTEXT_LINES: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WriteInput {
    pub file_path: String,
    content: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct EditInput {
    pub file_path: String,
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl EditInput {
    pub fn check(&self) -> Result<(), String> {
        if self.old_string == self.new_string {
            return Err("`old_string` and `new_string` are the same, so there is nothing to change.".into());
        }
        Ok(())
    }
}

/// The file that is about to be replaced. One that does not exist is empty, and has no metadata.
struct Original {
    file: TextFile,
    metadata: Option<Metadata>,
}

impl Original {
    fn load(path: &JudgedPath) -> io::Result<Self> {
        let file = match open(&path.real) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { file: TextFile::decode(b""), metadata: None });
            }
            other => other?,
        };
        let (metadata, mut bytes) = (file.metadata()?, Vec::new());
        // A rename would replace it regardless.
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        file.take(limits::EDITED_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        check_size(bytes.len())?;
        Ok(Self { file: TextFile::decode(&bytes), metadata: Some(metadata) })
    }

    fn replace(&self, path: &JudgedPath, text: &str, stop: &Cancellation) -> io::Result<()> {
        let (folder, name) = path.real.parent().zip(path.real.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        stop.check()?;
        Folder::open(folder, true)?.replace_file(name, &self.file.encode(text), self.metadata.as_ref())
    }
}

fn check_size(bytes: usize) -> io::Result<()> {
    if bytes > limits::EDITED_FILE_BYTES {
        return Err(io::Error::other(format!(
            "this tool takes files of up to {} MiB",
            limits::EDITED_FILE_BYTES >> 20
        )));
    }
    Ok(())
}

pub(super) fn write(path: &JudgedPath, WriteInput { content, .. }: WriteInput, stop: &Cancellation) -> ToolOutcome {
    let (name, fault) = (path.named.to_string_lossy(), |error| describe(path, &error));
    let original = check_size(content.len()).and_then(|()| Original::load(path)).map_err(fault)?;
    let converted = original.file.uses_crlf().then(|| to_crlf(&content));
    original.replace(path, converted.as_ref().unwrap_or(&content), stop).map_err(fault)?;
    let before = original.metadata.is_some().then(|| to_lf(&original.file.text));
    let patch = before.as_ref().map(|before| patch(before, &to_lf(&content))).unwrap_or_default();
    let (kind, verb) = if before.is_some() { ("update", "Replaced") } else { ("create", "Created") };
    let response = json!({
        "type": kind, "filePath": name, "content": content, "structuredPatch": patch, "originalFile": before,
        "userModified": false,
    });
    Ok(Output::text(format!("{verb} {name}."), response))
}

pub(super) fn edit(path: &JudgedPath, input: EditInput, stop: &Cancellation) -> ToolOutcome {
    let (name, fault) = (path.named.to_string_lossy(), |error| describe(path, &error));
    let original = Original::load(path).map_err(fault)?;
    let (before, old) = (to_lf(&original.file.text), to_lf(&input.old_string));
    let count = if old.is_empty() { 1 } else { before.matches(&*old).count() };
    if original.metadata.is_none() && !old.is_empty() {
        return Err(fault(io::ErrorKind::NotFound.into()));
    } else if original.file.is_lossy {
        return Err(format!("{name} is not UTF-8 or UTF-16 text, so an edit would damage it."));
    } else if old.is_empty() && !before.is_empty() {
        return Err(format!("An empty `old_string` creates a file, but {name} has content already."));
    } else if count == 0 {
        return Err(format!("`old_string` does not occur in {name}. Read the file, and copy the text exactly."));
    } else if count > 1 && !input.replace_all {
        return Err(format!(
            "`old_string` occurs {count} times in {name}. Add the lines around the one that you mean, or set \
             `replace_all`."
        ));
    }
    let kept = before.len() - count * old.len();
    check_size(count.saturating_mul(input.new_string.len()).saturating_add(kept)).map_err(fault)?;
    let after = substitute(&original.file, &before, &old, &input.new_string);
    original.replace(path, &after, stop).map_err(fault)?;
    let response = json!({
        "filePath": name, "oldString": input.old_string, "newString": input.new_string, "originalFile": before,
        "structuredPatch": patch(&before, &to_lf(&after)), "userModified": false, "replaceAll": input.replace_all,
    });
    let note = if count == 1 { format!("Edited {name}.") } else { format!("Edited {name} in {count} places.") };
    Ok(Output::text(note, response))
}

/// Replaces each `old` in `plain`, which is the file's text with LF line ends. The rest keeps its own line ends.
fn substitute(file: &TextFile, plain: &str, old: &str, new: &str) -> String {
    let new = if file.uses_crlf() { to_crlf(new) } else { new.to_owned() };
    let (mut returns, mut passed) = (file.text.match_indices("\r\n").map(|(at, _)| at).peekable(), 0);
    // The positions that it is asked for never decrease.
    let mut in_file = |position: usize| {
        while returns.next_if(|at| at - passed < position).is_some() {
            passed += 1;
        }
        position + passed
    };
    let (mut result, mut copied) = (String::with_capacity(file.text.len()), 0);
    for (start, _) in plain.match_indices(old) {
        result.extend([&file.text[copied..in_file(start)], &new]);
        copied = in_file(start + old.len());
    }
    result + &file.text[copied..]
}

/// Returns the hunks of a unified diff, in the shape of `structuredPatch`.
fn patch(before: &str, after: &str) -> Vec<Value> {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before, after);
    let hunk = |operations: &Vec<similar::DiffOp>| {
        let (first, last) = (operations.first()?, operations.last()?);
        let (old, new) = (first.old_range().start..last.old_range().end, first.new_range().start..last.new_range().end);
        let mut lines = Vec::new();
        for change in operations.iter().flat_map(|operation| diff.iter_changes(operation)) {
            lines.push(format!("{}{}", change.tag(), change.value().trim_end_matches('\n')));
            lines.extend(change.missing_newline().then(|| "\\ No newline at end of file".to_owned()));
        }
        Some(json!({
            "oldStart": old.start + 1, "oldLines": old.len(), "newStart": new.start + 1, "newLines": new.len(),
            "lines": lines,
        }))
    };
    diff.grouped_ops(CONTEXT_LINES).iter().filter_map(hunk).collect()
}
