//! What a command gives, in both its forms.

use serde::Serialize;
use serde_json::json;

use crate::terminal::Text;

pub struct Reply {
    pub json: serde_json::Value,
    pub text: Text,
    /// For stderr.
    pub notes: Text,
    pub is_yes: bool,
}

pub fn reply(result: impl Serialize, text: Text, is_yes: bool) -> Reply {
    Reply { json: json!(result), text, notes: Text::default(), is_yes }
}
