//! JSON and YAML as a tree that remembers where each value stood, so that a fault can name its line.

mod entry;
mod json;
mod yaml;

use std::fmt::{self, Display};
use std::sync::Arc;

pub(crate) use entry::Entry;
pub(crate) use json::json_syntax;
use serde_json::Value;

use crate::diagnostic::Place;
use crate::wire::Object;

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    content: Content,
    /// Line and column, from 1.
    position: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Default for Content {
    fn default() -> Self {
        Self::Map(Vec::new())
    }
}

impl Node {
    fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Map(members) => members.iter().map(|(key, node)| (key.clone(), node.to_value())).collect(),
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }
}

impl From<&Value> for Node {
    fn from(value: &Value) -> Self {
        let content = match value {
            Value::Array(items) => Content::List(items.iter().map(Self::from).collect()),
            Value::Object(map) => Content::Map(map.iter().map(|(key, value)| (key.clone(), value.into())).collect()),
            scalar => Content::Scalar(scalar.clone()),
        };
        Self { content, position: None }
    }
}

/// Why a file could not be read. It has been reported already.
#[derive(Clone, Debug)]
pub(crate) struct Unreadable {
    pub place: Place,
    pub cause: String,
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} cannot be read: {}", self.place, self.cause)
    }
}

/// One file, or one value that the host gave in code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    pub place: Place,
    root: Arc<Node>,
}

impl Document {
    pub fn is_blank(&self) -> bool {
        self.root.position.is_none()
    }

    pub fn to_object(&self) -> Object {
        if let Value::Object(members) = self.root.to_value() { members } else { Object::new() }
    }

    pub fn new(place: Place, root: Node) -> Self {
        Self { place, root: Arc::new(root) }
    }
}
