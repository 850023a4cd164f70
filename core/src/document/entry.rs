//! Reads values out of a document, and reports those that are not what they should be.

use std::fmt::Display;

use serde_json::Value;

use super::{Content, Document, Node};
use crate::diagnostic::{Code, Diagnostics, Place, Severity};
use crate::{spelling, wire};

const SHOWN_KEY_BYTES: usize = 200;

impl Document {
    pub fn root<'a>(&'a self, diagnostics: &'a Diagnostics) -> Entry<'a> {
        Entry { node: &self.root, path: String::new(), file: &self.place, diagnostics }
    }
}

/// A value within a document. The `expect_` methods report a value of the wrong type, and then give nothing.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    node: &'a Node,
    path: String,
    file: &'a Place,
    diagnostics: &'a Diagnostics,
}

impl<'a> Entry<'a> {
    fn child(&self, node: &'a Node, path: String) -> Self {
        Self { node, path, file: self.file, diagnostics: self.diagnostics }
    }

    fn member(&self, key: &str, node: &'a Node) -> Self {
        // Each value below it gets a copy.
        let key = &key[..key.floor_char_boundary(SHOWN_KEY_BYTES)];
        self.child(node, if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) })
    }

    /// An object's members, without those that are `null`.
    fn present(&self) -> impl DoubleEndedIterator<Item = &'a (String, Node)> + use<'a> {
        let members = if let Content::Map(members) = &self.node.content { members.as_slice() } else { &[] };
        members.iter().filter(|(_, node)| !matches!(node.content, Content::Scalar(Value::Null)))
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        self.present().rfind(|(name, _)| name == key).map(|(_, node)| self.member(key, node))
    }

    /// Every value under `key`, so that a repeated key loses no guard.
    pub fn all(&self, key: &str) -> Vec<Self> {
        self.present().filter(|(name, _)| name == key).map(|(_, node)| self.member(key, node)).collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.present().map(|(key, _)| key.as_str())
    }

    pub fn is_map(&self) -> bool {
        self.node.is_map()
    }

    pub fn scalar(&self) -> Option<&'a Value> {
        if let Content::Scalar(value) = &self.node.content { Some(value) } else { None }
    }

    pub fn text(&self) -> Option<&'a str> {
        self.scalar()?.as_str()
    }

    /// Text, or a number or boolean as text.
    pub fn spelled(&self) -> Option<String> {
        self.scalar().map(wire::spell)
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        let Content::List(items) = &self.node.content else { return None };
        Some(
            items.iter().enumerate().map(|(index, node)| self.child(node, format!("{}[{index}]", self.path))).collect(),
        )
    }

    /// A list's items, or else the value alone.
    pub fn one_or_many(&self) -> Vec<Self> {
        self.items().unwrap_or_else(|| vec![self.clone()])
    }

    pub fn members(&self) -> Option<Vec<(&'a str, Self)>> {
        self.is_map().then(|| self.present().map(|(key, node)| (key.as_str(), self.member(key, node))).collect())
    }

    pub fn to_value(&self) -> Value {
        self.node.to_value()
    }

    /// This value as a document of its own, with the same lines.
    pub fn detach(&self) -> Document {
        Document::new(self.file.clone(), self.node.clone())
    }

    fn expect<T>(&self, found: Option<T>, wanted: &str) -> Option<T> {
        if found.is_none() {
            self.error(Code::InvalidValue, format!("must be {wanted}"));
        }
        found
    }

    pub fn expect_text(&self) -> Option<&'a str> {
        self.expect(self.text(), "text")
    }

    pub fn expect_bool(&self) -> Option<bool> {
        self.expect(self.scalar().and_then(Value::as_bool), "true or false")
    }

    pub fn expect_number(&self) -> Option<f64> {
        self.expect(self.scalar().and_then(Value::as_f64), "a number")
    }

    pub fn expect_items(&self) -> Option<Vec<Self>> {
        self.expect(self.items(), "a list")
    }

    pub fn expect_members(&self) -> Option<Vec<(&'a str, Self)>> {
        self.expect(self.members(), "an object")
    }

    /// The texts of a list; a bad item drops only itself.
    pub fn expect_texts(&self) -> Vec<&'a str> {
        self.expect_items().unwrap_or_default().iter().filter_map(Self::expect_text).collect()
    }

    /// Its line and column.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.node.position
    }

    pub fn place(&self) -> Place {
        Place { file: self.file.file.clone(), line: self.node.position.map(|(line, _)| line) }
    }

    pub fn report(&self, severity: Severity, code: Code, message: &dyn Display) {
        let separator = if self.path.is_empty() { "" } else { ": " };
        let column = self.node.position.map(|(_, column)| column);
        self.diagnostics.report(severity, code, &self.place(), column, format!("{}{separator}{message}", self.path));
    }

    /// The one of `known` that `key` is a misspelling of. Beside that one, it is a key of the author's own.
    pub fn meant_key<'k>(&self, key: &str, known: &[&'k str]) -> Option<&'k str> {
        spelling::nearest(key, known.iter().copied()).filter(|meant| self.get(meant).is_none())
    }

    /// Warns of each key that is not among `known`, but close to one.
    pub fn report_misspelt_keys(&self, known: &[&str]) {
        for (key, entry) in self.members().unwrap_or_default().iter().filter(|(key, _)| !known.contains(key)) {
            if let Some(meant) = self.meant_key(key, known) {
                entry.warn(Code::UnknownKey, format!("it has no effect; did you mean {meant}?"));
            }
        }
    }

    pub fn warn(&self, code: Code, message: impl Display) {
        self.report(Severity::Warning, code, &message);
    }

    pub fn error(&self, code: Code, message: impl Display) {
        self.report(Severity::Error, code, &message);
    }
}
