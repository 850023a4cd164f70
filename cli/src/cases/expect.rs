//! What a case expects, and where the results differ from it.

use std::collections::BTreeMap;
use std::path::Path;

use agentcore::{Behavior, Object};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::case::Action;

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    decision: Option<Behavior>,
    input: Option<Object>,
    blocked: Option<bool>,
    stopped: Option<bool>,
    reason_has: Option<Texts>,
    context_has: Option<Texts>,
    context_lacks: Option<Texts>,
    error: Option<bool>,
    text_has: Option<Texts>,
    text_lacks: Option<Texts>,
    listing_has: Option<Texts>,
    listing_lacks: Option<Texts>,
    pub decisions: Option<Vec<Behavior>>,
    files_exist: Option<Vec<String>>,
    files_absent: Option<Vec<String>>,
    file_lines: Option<BTreeMap<String, usize>>,
}

#[derive(Serialize)]
pub struct Difference {
    pub key: String,
    pub expected: Value,
    pub actual: Value,
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

/// The steps' results under the names that `expect` uses.
fn observe(action: Action, results: &[Value]) -> Value {
    let result = |index: usize| results.get(index).unwrap_or(&Value::Null);
    let own = result(usize::from(action == Action::Skill));
    let (error, stopped, reason) = (own.get("error").is_some(), &own["stopped"], &own["reason"]);
    let context = texts(&own["context"]).collect::<Vec<_>>().join("\n");
    match action {
        Action::Call => {
            json!({"decision": own["behavior"], "input": own["input"], "stopped": stopped, "reason": reason, "context": context})
        }
        Action::Event => json!({"blocked": own["blocked"], "stopped": stopped, "reason": reason, "context": context}),
        Action::Skill => {
            let decisions: Vec<_> = results.iter().skip(2).map(|call| &call["behavior"]).collect();
            json!({"error": error, "text": own["text"], "listing": result(0)["text"], "decisions": decisions})
        }
    }
}

fn subject(key: &str) -> &str {
    key.trim_end_matches("_has").trim_end_matches("_lacks")
}

impl Expect {
    fn given(&self) -> Object {
        let Value::Object(mut keys) = json!(self) else { return Object::new() };
        keys.retain(|_, value| !value.is_null());
        keys
    }

    pub fn fault(&self, action: Action) -> Option<String> {
        let (given, seen) = (self.given(), observe(action, &[]));
        let stray = given.keys().find(|key| !key.starts_with("file") && seen.get(subject(key)).is_none());
        let stray = stray.map(|key| format!("this kind of case cannot expect {key:?}; see `agentcore test --help`"));
        let is_blank = |value: &Value| items(value).iter().all(|item| *item == "");
        let tests_nothing = action != Action::Skill && given.values().all(is_blank);
        stray.or_else(|| tests_nothing.then(|| "\"expect\" is empty, so the case cannot fail".into()))
    }

    pub fn differences(&self, action: Action, results: &[Value], root: &Path) -> Vec<Difference> {
        let (mut given, seen, mut found) = (self.given(), observe(action, results), Vec::new());
        if action == Action::Skill {
            given.entry("error").or_insert(false.into());
        }
        for (key, wanted) in &given {
            let mut differs = |expected, actual| found.push(Difference { key: key.clone(), expected, actual });
            let actual = &seen[subject(key)];
            match key.rsplit('_').next().unwrap_or_default() {
                test @ ("has" | "lacks") => {
                    let fails = |text: &&str| actual.as_str().unwrap_or_default().contains(text) != (test == "has");
                    texts(wanted).filter(fails).for_each(|text| differs(text.into(), actual.clone()));
                }
                test @ ("exist" | "absent") => {
                    let fails = |name: &&str| root.join(name).exists() != (test == "exist");
                    let state = if test == "exist" { "it does not exist" } else { "it exists" };
                    texts(wanted).filter(fails).for_each(|name| differs(name.into(), state.into()));
                }
                "lines" => {
                    for (name, count) in wanted.as_object().into_iter().flatten() {
                        let bytes = std::fs::read(root.join(name)).unwrap_or_default();
                        let lines = bytes.iter().filter(|byte| **byte == b'\n').count();
                        if *count != lines {
                            differs(json!({name: count}), json!({name: lines}));
                        }
                    }
                }
                _ if actual != wanted => differs(wanted.clone(), actual.clone()),
                _ => {}
            }
        }
        found
    }
}
