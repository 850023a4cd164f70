//! Nodes from YAML. They are built from the parser's events, since serde would cost an eighth of a load.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Number, Value};

use super::{Content, Node};
use crate::{limits, wire};

/// The line of a fault, and its cause.
type Fault = (u32, String);

/// How many values and bytes of text there are, once aliases are written out.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    /// Of the latest event.
    position: (u32, u32),
    is_at_merge_key: bool,
    size: Size,
    limit: Size,
    anchors: HashMap<usize, (Node, Size)>,
}

/// An integer that does not fit is none, so that its text stays whole.
fn number(text: &str) -> Option<Number> {
    match text.split_at_checked(2) {
        Some(("0x", digits)) => i64::from_str_radix(digits, 16).ok().map(Number::from),
        Some(("0o", digits)) => i64::from_str_radix(digits, 8).ok().map(Number::from),
        _ if text.contains(['.', 'e', 'E']) => Number::from_f64(text.parse().ok()?),
        _ => text.parse::<i64>().ok().map(Number::from),
    }
}

/// What text without quotes means, in the core schema of YAML 1.2: `no` and `on` stay text.
fn plain(text: String) -> Value {
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => number(&text).map_or_else(|| text.into(), Value::Number),
    }
}

impl Node {
    fn line(&self) -> u32 {
        self.position.map_or(1, |(line, _)| line)
    }

    fn depth(&self) -> usize {
        let deepest = match &self.content {
            Content::Scalar(_) => return 0,
            Content::List(items) => items.iter().map(Self::depth).max(),
            Content::Map(members) => members.iter().map(|(_, node)| node.depth()).max(),
        };
        1 + deepest.unwrap_or(0)
    }

    /// The one document in `text`.
    pub fn from_yaml(text: &str) -> Result<Self, Fault> {
        let limit = Size {
            nodes: limits::YAML_NODES.min(text.len() * limits::YAML_NODES_PER_BYTE),
            bytes: limits::YAML_BYTES.min(text.len() * limits::YAML_GROWTH),
        };
        let (position, is_at_merge_key, size, anchors) = Default::default();
        let mut reader = Reader { events: Parser::new_from_str(text), position, is_at_merge_key, size, limit, anchors };
        let root = reader.node(0)?.unwrap_or_default();
        reader.node(0)?.map_or(Ok(root), |second| Err((second.line(), "it holds a second document".into())))
    }
}

impl Reader<'_> {
    fn refuse<T>(&self, cause: &str) -> Result<T, Fault> {
        Err((self.position.0, cause.to_owned()))
    }

    fn grow(&mut self, more: Size, depth: usize) -> Result<(), Fault> {
        self.size = Size { nodes: self.size.nodes + more.nodes, bytes: self.size.bytes + more.bytes };
        if depth > limits::YAML_DEPTH {
            self.refuse(&format!("it is nested more than {} deep", limits::YAML_DEPTH))
        } else if self.size.nodes > self.limit.nodes || self.size.bytes > self.limit.bytes {
            let Size { nodes, bytes } = self.limit;
            self.refuse(&format!("with its aliases written out, it holds more than {nodes} values or {bytes} bytes"))
        } else {
            Ok(())
        }
    }

    /// `None` at the end of a list, a map or the text.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let event = loop {
            let Some(next) = self.events.next() else { return Ok(None) };
            let (event, span) = next.map_err(|error| (error.marker().line() as u32, error.info()))?;
            self.position = (span.start.line() as u32, span.start.col() as u32 + 1);
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                _ if event.is_node() => break event,
                _ => {}
            }
        };
        let (position, before, anchor) = (Some(self.position), self.size, event.anchor_id());
        self.is_at_merge_key =
            matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. }))) && event.tag().is_none();
        let content = match event {
            Event::Alias { anchor_id, .. } => {
                let Some((node, size)) = self.anchors.get(&anchor_id).cloned() else {
                    return self.refuse("an alias stands inside its own anchor");
                };
                self.grow(size, depth + node.depth())?;
                node.content
            }
            Event::Scalar { value, style, tag, .. } => {
                self.grow(Size { nodes: 1, bytes: value.len() }, depth)?;
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                Content::Scalar(if is_text { value.into() } else { plain(value.into_owned()) })
            }
            collection => {
                self.grow(Size { nodes: 1, bytes: 0 }, depth + 1)?;
                match collection {
                    Event::MappingStart { .. } => Content::Map(self.members(depth + 1)?),
                    _ => Content::List(
                        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?,
                    ),
                }
            }
        };
        let node = Node { content, position };
        if let Some(anchor) = anchor {
            let size = Size { nodes: self.size.nodes - before.nodes, bytes: self.size.bytes - before.bytes };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(Some(node))
    }

    /// A key's own value counts before one that `<<` merges in, and that of an earlier map before a later one's.
    fn members(&mut self, depth: usize) -> Result<Vec<(String, Node)>, Fault> {
        let (mut own, mut maps) = (Vec::new(), Vec::new());
        while let Some(key) = self.node(depth)? {
            let is_merge = self.is_at_merge_key;
            let key = match key.content {
                Content::Scalar(Value::String(key)) => key,
                Content::Scalar(other) => wire::spell(&other),
                _ => return Err((key.line(), "a key must be text".into())),
            };
            match self.node(depth)?.unwrap_or_default() {
                Node { content: Content::List(more), .. } if is_merge => maps.extend(more),
                map if is_merge => maps.push(map),
                value => own.push((key, value)),
            }
        }
        if maps.is_empty() {
            return Ok(own);
        }
        let mut taken: HashSet<_> = own.iter().map(|(key, _)| key.clone()).collect();
        for map in maps {
            match map.content {
                Content::Map(members) => {
                    let new: Vec<_> = members.into_iter().filter(|(key, _)| !taken.contains(key)).collect();
                    taken.extend(new.iter().map(|(key, _)| key.clone()));
                    own.extend(new);
                }
                Content::Scalar(Value::Null) => {}
                _ => return Err((map.line(), "only a map can be merged".into())),
            }
        }
        Ok(own)
    }
}
