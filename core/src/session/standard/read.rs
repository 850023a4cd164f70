//! Read: a range of a text file's lines, or an image. Time and memory are bounded whatever the file holds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::num::NonZeroUsize;
use std::path::Path;

use agentcore_policy::JudgedPath;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use imagesize::ImageType;
use serde::Deserialize;
use serde_json::json;

use super::text::show_line;
use super::{Output, ToolOutcome};
use crate::platform::Folder;
use crate::runtime::Cancellation;
use crate::{limits, wire};

/// How much of a file's start tells text from binary data.
const SNIFFED_BYTES: u64 = 8192;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadInput {
    pub file_path: String,
    offset: Option<usize>,
    limit: Option<NonZeroUsize>,
}

impl ReadInput {
    fn lines(&self) -> Lines {
        Lines { first: self.offset.unwrap_or(1).max(1), count: self.limit.map_or(limits::READ_LINES, usize::from) }
    }
}

/// A range of lines, which are counted from 1.
#[derive(Clone, Copy)]
struct Lines {
    first: usize,
    count: usize,
}

/// Opens the regular file at a path that holds no link.
pub(super) fn open(real: &Path) -> io::Result<File> {
    let (folder, name) = real.parent().zip(real.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    Folder::open(folder, false)?.open_file(name)
}

/// Says why a file could not be used, in words that the model can act on.
pub(super) fn describe(path: &JudgedPath, error: &io::Error) -> String {
    let name = path.named.display();
    match error.kind() {
        io::ErrorKind::NotFound => format!("{name} does not exist."),
        io::ErrorKind::IsADirectory => format!("{name} is a folder, not a file."),
        _ => format!("{name} cannot be used: {error}."),
    }
}

/// Reads the file that was judged. This blocks.
pub(super) fn read(path: &JudgedPath, input: &ReadInput, stop: &Cancellation) -> ToolOutcome {
    let (name, lines) = (path.named.to_string_lossy(), input.lines());
    let attempt = || {
        let (mut file, mut start) = (open(&path.real)?, Vec::new());
        file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start)?;
        let is_binary = start.contains(&0) && Encoding::for_bom(&start).is_none();
        let whole = start.as_slice().chain(stop.guard(file));
        match media_type(&start) {
            Some(kind) if is_binary => read_image(whole, kind),
            _ if is_binary => Err(io::Error::other("it holds binary data, which is neither text nor a known image")),
            _ => Ok(Excerpt::read(whole, lines)?.into_output(&name, lines.first)),
        }
    };
    attempt().map_err(|error| describe(path, &error))
}

fn media_type(start: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(start).ok()? {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

/// An image that a provider refuses would make it refuse every later request of the conversation.
fn read_image(file: impl Read, kind: &str) -> io::Result<Output> {
    let mut bytes = Vec::new();
    file.take(limits::IMAGE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let size = imagesize::blob_size(&bytes).map_err(|_| io::Error::other("the image is damaged"))?;
    if bytes.len() > limits::IMAGE_BYTES || size.width.max(size.height) > limits::IMAGE_PIXELS {
        let (most_bytes, most_pixels) = (limits::IMAGE_BYTES, limits::IMAGE_PIXELS);
        return Err(io::Error::other(format!(
            "an image may have {most_bytes} bytes, and {most_pixels} pixels on a side; read a smaller copy"
        )));
    }
    let data = BASE64.encode(&bytes);
    let dimensions = json!({
        "originalWidth": size.width, "originalHeight": size.height,
        "displayWidth": size.width, "displayHeight": size.height,
    });
    let file = json!({"base64": data, "type": kind, "originalSize": bytes.len(), "dimensions": dimensions});
    let block = wire::object([("type", "image".into()), ("data", data.into()), ("mimeType", kind.into())]);
    Ok(Output { content: vec![block], response: json!({"type": "image", "file": file}) })
}

/// Some lines of a file. As in Claude Code, the empty text after the last line end counts as a line.
struct Excerpt {
    lines: Vec<String>,
    /// `None` if the file is too large to count its lines.
    total: Option<usize>,
    has_more: bool,
}

impl Excerpt {
    fn read(file: impl Read, wanted: Lines) -> io::Result<Self> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut reader = BufReader::with_capacity(64 << 10, decoded.take(limits::READ_SCAN_BYTES));
        let (mut excerpt, mut bytes) = (Self { lines: Vec::new(), total: None, has_more: false }, 0);
        let (mut line, kept) = (Vec::new(), 4 * (limits::READ_LINE_CHARS as u64 + 2));
        for number in 1.. {
            line.clear();
            reader.by_ref().take(kept).read_until(b'\n', &mut line)?;
            let is_ended = line.ends_with(b"\n") || skip_line(&mut reader)?;
            if number >= wanted.first && excerpt.lines.len() < wanted.count && bytes < limits::READ_BYTES {
                let text = show_line(&line, limits::READ_LINE_CHARS);
                // Its number and its line end take room too.
                bytes += text.len() + 8;
                excerpt.lines.push(text);
            } else if number >= wanted.first {
                excerpt.has_more |= !line.is_empty();
            }
            if !is_ended {
                excerpt.total = (reader.get_ref().limit() > 0).then_some(number);
                break;
            }
        }
        Ok(excerpt)
    }

    fn into_output(self, name: &str, first: usize) -> Output {
        let next = first.saturating_add(self.lines.len());
        let ends_empty = self.total == Some(next - 1) && self.lines.last().is_some_and(String::is_empty);
        let shown = &self.lines[..self.lines.len() - usize::from(ends_empty)];
        let mut text: Vec<_> = shown.iter().enumerate().map(|(at, line)| format!("{}\t{line}", first + at)).collect();
        text.extend(match self.total {
            Some(1) if ends_empty => Some("[The file is empty.]".into()),
            Some(total) if shown.is_empty() => Some(format!("[The file ends at line {total}.]")),
            _ if self.has_more => Some(format!("[The file goes on. To read more, give offset {next}.]")),
            None => Some(format!("[Only the first {} MiB of a file can be read.]", limits::READ_SCAN_BYTES >> 20)),
            Some(_) => None,
        });
        let mut file = json!({
            "filePath": name, "content": self.lines.join("\n"), "numLines": self.lines.len(), "startLine": first,
        });
        if let Some(total) = self.total {
            file["totalLines"] = total.into();
        }
        Output::text(text.join("\n"), json!({"type": "text", "file": file}))
    }
}

/// Skips the rest of a line, and returns whether it has a line end.
fn skip_line(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = reader.fill_buf()?;
        let (end, length) = (memchr::memchr(b'\n', buffer), buffer.len());
        reader.consume(end.map_or(length, |at| at + 1));
        if end.is_some() || length == 0 {
            return Ok(end.is_some());
        }
    }
}
