//! JSON and YAML as a tree that remembers where each value stood, so that a fault can name its line.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::Path;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::{self, Deserialize, Deserializer};
use serde_json::Value;

use crate::diagnostic::{Diagnostics, Place, Severity};
use crate::{files, limits, wire};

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

/// From YAML only.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = serde_saphyr::Spanned::<Content>::deserialize(deserializer)?;
        let position = (spanned.referenced.line() as u32, spanned.referenced.column() as u32);
        Ok(Self { content: spanned.value, position: Some(position) })
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar(value.into()))
        }
    )*};
}

impl<'de> de::Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar(Value::Null))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut access: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose()).collect::<Result<_, _>>().map(Content::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut access: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| access.next_entry().transpose()).collect::<Result<_, _>>().map(Content::Map)
    }
}

/// JSON, with the comments and trailing commas that people add to it.
pub(crate) fn json_syntax(lenient: bool) -> ParseOptions {
    ParseOptions {
        allow_comments: lenient,
        allow_trailing_commas: lenient,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// Turns a syntax tree into nodes, counting lines as it goes.
struct JsonReader<'a> {
    text: &'a str,
    place: &'a Place,
    diagnostics: &'a Diagnostics,
    offset: usize,
    position: (u32, u32),
}

impl JsonReader<'_> {
    fn advance(&mut self, offset: usize) -> (u32, u32) {
        for character in self.text[self.offset..offset].chars() {
            let (line, column) = self.position;
            self.position = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        self.offset = offset;
        self.position
    }

    fn node(&mut self, value: ast::Value<'_>) -> Node {
        let position = Some(self.advance(value.start()));
        let content = match value {
            ast::Value::Array(array) => Content::List(array.elements.into_iter().map(|item| self.node(item)).collect()),
            ast::Value::Object(object) => {
                let members = object.properties.into_iter();
                let members: Vec<_> =
                    members.map(|member| (member.name.into_string(), self.node(member.value))).collect();
                self.report_duplicates(&members);
                Content::Map(members)
            }
            scalar => Content::Scalar(scalar.into()),
        };
        Node { content, position }
    }

    fn report_duplicates(&self, members: &[(String, Node)]) {
        let mut seen = HashSet::with_capacity(members.len());
        for (key, node) in members.iter().filter(|(key, _)| !seen.insert(key)) {
            let place = self.place.at(node.position.unwrap_or_default().0);
            self.diagnostics.warn(&place, format!("{key:?} appears twice; Claude Code reads only the last"));
        }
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
    root: Node,
}

impl Document {
    pub fn new(place: Place, root: Node) -> Self {
        Self { place, root }
    }

    /// Reads a file that holds one JSON object. A blank file is an empty object; a missing one is `None`.
    pub fn read(path: &Path, diagnostics: &Diagnostics) -> Result<Option<Self>, Unreadable> {
        let place = Place::of(path);
        let fail = |place: Place, column, cause: &dyn Display| {
            diagnostics.report(Severity::Error, &place, column, format!("the file cannot be read: {cause}"));
            Unreadable { place, cause: cause.to_string() }
        };
        let text =
            files::read_text(path, limits::JSON_FILE_BYTES).map_err(|error| fail(place.clone(), None, &error))?;
        let Some(text) = text else { return Ok(None) };
        let text = wire::mend_surrogates(&text);
        let parse = |lenient| jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &json_syntax(lenient));
        let parsed = parse(false).or_else(|strict| {
            let parsed = parse(true).map_err(|error| {
                fail(place.at(error.line_display() as u32), Some(error.column_display() as u32), error.kind())
            })?;
            let advice = "Claude Code skips a file with comments or trailing commas; it is read here";
            diagnostics.warn(&place.at(strict.line_display() as u32), advice);
            Ok(parsed)
        })?;
        let mut reader = JsonReader { text: &text, place: &place, diagnostics, offset: 0, position: (1, 1) };
        let root = parsed.value.map(|value| reader.node(value)).unwrap_or_default();
        if !root.is_map() {
            return Err(fail(place.at(1), None, &"it must hold a JSON object"));
        }
        Ok(Some(Self { place, root }))
    }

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
            self.error(format!("must be {wanted}"));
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

    pub fn place(&self) -> Place {
        Place { file: self.file.file.clone(), line: self.node.position.map(|(line, _)| line) }
    }

    fn report(&self, severity: Severity, message: &dyn Display) {
        let separator = if self.path.is_empty() { "" } else { ": " };
        let column = self.node.position.map(|(_, column)| column);
        self.diagnostics.report(severity, &self.place(), column, format!("{}{separator}{message}", self.path));
    }

    pub fn warn(&self, message: impl Display) {
        self.report(Severity::Warning, &message);
    }

    pub fn error(&self, message: impl Display) {
        self.report(Severity::Error, &message);
    }
}
