//! Nodes from YAML. They are built from the parser's events, since going through serde takes three times as long.

use std::collections::HashMap;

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
    size: Size,
    anchors: HashMap<usize, (Node, Size)>,
}

/// What text without quotes means. `no` and `on` stay text, as in YAML 1.2.
fn plain(text: String) -> Value {
    let is_numeric = || text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ if is_numeric() => {
            let number = text.parse::<i64>().ok().map(Number::from).or_else(|| Number::from_f64(text.parse().ok()?));
            number.map_or_else(|| text.into(), Value::Number)
        }
        _ => text.into(),
    }
}

impl Node {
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
        let (position, size, anchors) = Default::default();
        let mut reader = Reader { events: Parser::new_from_str(text), position, size, anchors };
        let root = reader.node(0)?.unwrap_or_default();
        reader.node(0)?.map_or(Ok(root), |_| reader.refuse("it holds a second document"))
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
        } else if self.size.nodes > limits::YAML_NODES || self.size.bytes > limits::YAML_BYTES {
            self.refuse(&format!(
                "it holds more than {} values or {} KiB",
                limits::YAML_NODES,
                limits::YAML_BYTES >> 10
            ))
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

    /// What `<<` merges in comes first, the earliest map last, since the last of a key counts.
    fn members(&mut self, depth: usize) -> Result<Vec<(String, Node)>, Fault> {
        let (mut own, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = self.node(depth)? {
            let key = match key.content {
                Content::Scalar(Value::String(key)) => key,
                Content::Scalar(other) => wire::spell(&other),
                _ => return self.refuse("a key must be text"),
            };
            match self.node(depth)?.unwrap_or_default() {
                Node { content: Content::List(maps), .. } if key == "<<" => merged.extend(maps),
                map if key == "<<" => merged.push(map),
                value => own.push((key, value)),
            }
        }
        for map in merged {
            let Content::Map(members) = map.content else { return self.refuse("only a map can be merged") };
            own.splice(..0, members);
        }
        Ok(own)
    }
}
