//! Splits a Markdown file from its header, and reads the YAML that people really write.

use crate::diagnostic::{Code, Diagnostics, Place};
use crate::document::Node;

/// Repairing parses each line alone, so a header longer than any real one is not repaired.
const REPAIRED_LINES: usize = 1000;

pub(super) struct Frontmatter<'a> {
    pub header: Node,
    pub body: &'a str,
    /// It has a header that could not be used, which may have said `disable-model-invocation`.
    pub is_lost: bool,
    /// The text of a header that was not used.
    pub unread: &'a str,
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The header with its opening line, so that YAML's line numbers are the file's, and the body.
fn split(text: &str) -> Option<(&str, &str)> {
    let mut lines = text.split_inclusive('\n');
    let mut offset = lines.next().filter(|line| is_fence(line))?.len();
    for line in lines {
        if is_fence(line) {
            return Some((&text[..offset], &text[offset + line.len()..]));
        }
        offset += line.len();
    }
    None
}

pub(crate) fn without_frontmatter(text: &str) -> &str {
    split(text).map_or(text, |(_, body)| body)
}

/// Quotes each top-level value that does not parse alone, with its indented lines, and turns leading tabs to spaces.
fn repair(header: &str) -> String {
    let lines: Vec<_> = header
        .lines()
        .map(|line| {
            let text = line.trim_start_matches('\t');
            "  ".repeat(line.len() - text.len()) + text
        })
        .collect();
    let entries = lines.chunk_by(|_, next| next.is_empty() || next.starts_with(' ') || next.starts_with("- "));
    entries
        .map(|entry| {
            let text = entry.join("\n") + "\n";
            match entry[0]
                .split_once(": ")
                .filter(|(_, value)| !value.trim().is_empty() && Node::from_yaml(&text).is_err())
            {
                Some((key, first)) => {
                    let words: Vec<_> =
                        [first].into_iter().chain(entry[1..].iter().map(String::as_str)).map(str::trim).collect();
                    format!("{key}: {}{}", serde_json::Value::from(words.join(" ").trim()), "\n".repeat(entry.len()))
                }
                None => text,
            }
        })
        .collect()
}

/// The first line that is not YAML, in a header that can be read only once it is repaired.
pub(super) fn repaired_line(text: &str) -> Option<u32> {
    let (header, _) = split(text).filter(|(header, _)| header.lines().count() <= REPAIRED_LINES)?;
    let (line, _) = Node::from_yaml(header).err()?;
    Node::from_yaml(&repair(header)).is_ok().then_some(line)
}

pub(super) fn read<'a>(text: &'a str, place: &Place, diagnostics: &Diagnostics) -> Frontmatter<'a> {
    let Some((header, body)) = split(text) else {
        let mut start = text
            .lines()
            .enumerate()
            .take(10)
            .skip_while(|(_, line)| line.trim().is_empty() || line.starts_with("<!--"));
        let fence = start.next().filter(|(_, line)| is_fence(line.trim_start()));
        if let Some((index, _)) = fence {
            diagnostics.warn(
                Code::InvalidHeader,
                &place.at(index as u32 + 1),
                "a header must open with --- on the first line and close with another; this is read as body",
            );
        }
        let after_fence = fence.and(text.split_once("---")).map_or("", |(_, rest)| rest);
        let unread = after_fence.split("\n---").next().unwrap_or_default();
        return Frontmatter {
            header: Node::default(),
            body: text,
            is_lost: unread.contains("disable-model-invocation"),
            unread,
        };
    };
    if header.lines().skip(1).all(|line| line.trim().is_empty() || line.starts_with('#')) {
        return Frontmatter { header: Node::default(), body, is_lost: false, unread: "" };
    }
    let parsed = Node::from_yaml(header).or_else(|fault| {
        if header.lines().count() <= REPAIRED_LINES { Node::from_yaml(&repair(header)) } else { Err(fault) }
    });
    let (line, cause) = match parsed {
        Ok(header) if header.is_map() => return Frontmatter { header, body, is_lost: false, unread: "" },
        Ok(_) => (2, "it is not a map of keys".to_owned()),
        Err(fault) => fault,
    };
    diagnostics.error(
        Code::InvalidHeader,
        &place.at(line),
        format!("the header is ignored, so the model cannot use this: {cause}"),
    );
    Frontmatter { header: Node::default(), body, is_lost: true, unread: header }
}
