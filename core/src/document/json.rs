//! Documents from JSON files.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use super::{Content, Document, Node, Unreadable};
use crate::diagnostic::{Code, Diagnostics, Place, Severity};
use crate::source::Owner;
use crate::{files, limits, wire};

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
            self.diagnostics.warn(
                Code::DuplicateKey,
                &place,
                format!("{key:?} appears twice; Claude Code reads only the last"),
            );
        }
    }
}

fn count_values(value: &ast::Value<'_>) -> usize {
    1 + match value {
        ast::Value::Array(array) => array.elements.iter().map(count_values).sum(),
        ast::Value::Object(object) => object.properties.iter().map(|member| count_values(&member.value)).sum(),
        _ => 0,
    }
}

impl Document {
    /// Reads a file that holds one JSON object. A blank file is an empty object; a missing one is `None`.
    pub fn read(path: &Path, owner: Owner, diagnostics: &Diagnostics) -> Result<Option<Self>, Unreadable> {
        let place = Place::of(path);
        let fail = |place: Place, column, cause: &dyn Display| {
            diagnostics.report(
                Severity::Error,
                Code::InvalidFile,
                &place,
                column,
                format!("the file cannot be read: {cause}"),
            );
            Unreadable { place, cause: cause.to_string() }
        };
        let is_projects = owner == Owner::Workspace;
        let limit = if is_projects { limits::PROJECT_JSON_BYTES } else { limits::JSON_FILE_BYTES };
        let text = files::read_text(path, limit).map_err(|error| fail(place.clone(), None, &error))?;
        let Some(text) = text else { return Ok(None) };
        let text = wire::mend_surrogates(&text);
        let parse = |lenient| jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &json_syntax(lenient));
        let parsed = parse(false).or_else(|strict| {
            let parsed = parse(true).map_err(|error| {
                fail(place.at(error.line_display() as u32), Some(error.column_display() as u32), error.kind())
            })?;
            let advice = "Claude Code skips a file with comments or trailing commas; it is read here";
            diagnostics.warn(Code::LooseJson, &place.at(strict.line_display() as u32), advice);
            Ok(parsed)
        })?;
        if is_projects && parsed.value.as_ref().is_some_and(|root| count_values(root) > limits::PROJECT_JSON_VALUES) {
            return Err(fail(place, None, &format!("it holds more than {} values", limits::PROJECT_JSON_VALUES)));
        }
        let mut reader = JsonReader { text: &text, place: &place, diagnostics, offset: 0, position: (1, 1) };
        let root = parsed.value.map(|value| reader.node(value)).unwrap_or_default();
        if !root.is_map() {
            return Err(fail(place.at(1), None, &"it must hold a JSON object"));
        }
        Ok(Some(Self::new(place, root)))
    }
}
