//! A text file's byte order mark and line ends, which the model does not see and a write keeps.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

pub(super) struct TextFile {
    /// The content without the mark, and with its own line ends.
    pub text: String,
    /// The encoding that the byte order mark names, if there is a mark.
    marked: Option<&'static Encoding>,
    /// Some bytes are not text, so `text` would not encode to the same file.
    pub is_lossy: bool,
}

impl TextFile {
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Self { is_lossy: is_malformed || text.contains('\0'), text: text.into_owned(), marked }
    }

    /// Returns the bytes of a file like this one that holds `text`.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.marked else { return text.into() };
        let marked = format!("\u{feff}{}", text.strip_prefix('\u{feff}').unwrap_or(text));
        if encoding == UTF_8 {
            return marked.into();
        }
        marked.encode_utf16().flat_map(if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
    }

    /// Returns whether most of its lines end in CRLF.
    pub fn uses_crlf(&self) -> bool {
        2 * self.text.matches("\r\n").count() > self.text.matches('\n').count()
    }
}

pub(super) fn to_lf(text: &str) -> Cow<'_, str> {
    if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() }
}

pub(super) fn to_crlf(text: &str) -> String {
    to_lf(text).replace('\n', "\r\n")
}

/// Returns one line for the model, without its line end and cut to `limit` characters.
pub(super) fn show_line(line: &[u8], limit: usize) -> String {
    let line = line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line));
    let mut text = String::from_utf8_lossy(&line[..line.len().min(4 * (limit + 1))]).into_owned();
    if let Some((end, _)) = text.char_indices().nth(limit) {
        text.replace_range(end.., " [the rest of this line is cut]");
    }
    text
}
