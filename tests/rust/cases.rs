//! The cases about calls and events, through the Rust API. `tests/test_cases.py` has the other languages.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::project::{Project, Shorthand};

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn observe(project: &Project, case: &Value) -> Value {
    for (name, content) in members(&case["files"]) {
        project.write(name, "");
        fs::write(project.path(name), content.as_str().map_or_else(|| content.to_string(), str::to_owned)).unwrap();
        if content.as_str().is_some_and(|text| text.starts_with("#!")) {
            fs::set_permissions(project.path(name), Permissions::from_mode(0o755)).unwrap();
        }
    }
    for (name, target) in members(&case["symlinks"]) {
        fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        symlink(target.as_str().unwrap(), project.path(name)).unwrap();
    }
    let session = project.session_with(json!({"mode": case["mode"]}));
    let mut seen = match case["call"]["tool"].as_str() {
        Some(tool) => json!(session.decide(tool, case["call"]["input"].clone())),
        None => {
            let fields = members(&case["event"]["input"]).map(|(name, value)| (name, value.clone())).collect();
            json!(session.fire(case["event"]["name"].as_str().unwrap().parse().unwrap(), fields))
        }
    };
    seen["decision"] = seen["behavior"].clone();
    seen["context"] = texts(&seen["context"]).join("\n").into();
    seen
}

fn texts(one_or_many: &Value) -> Vec<&str> {
    one_or_many
        .as_array()
        .map_or(std::slice::from_ref(one_or_many), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
        .collect()
}

fn check(lines: &str) {
    for line in lines.lines() {
        let project = Project::new();
        let case: Value = agentcore::parse_json("case", &line.replace("${ROOT}", &project.expand("$ROOT"))).unwrap();
        let seen = observe(&project, &case);
        for (key, wanted) in members(&case["expect"]) {
            let holds = match key.rsplit_once('_') {
                Some(("files", test)) => {
                    texts(wanted).iter().all(|name| project.path(name).exists() == (test == "exist"))
                }
                Some(("file", _)) => {
                    members(wanted).all(|(name, lines)| *lines == project.read(name).matches('\n').count())
                }
                Some((subject, test)) => {
                    let text = seen[subject].as_str().unwrap_or_default();
                    texts(wanted).iter().all(|part| text.contains(part) == (test == "has"))
                }
                None => seen[key] == *wanted,
            };
            assert!(holds, "{}: {key} is not {wanted} in {seen}", case["name"]);
        }
    }
}

#[test]
fn permissions() {
    check(include_str!("../cases/permissions.jsonl"));
}

#[test]
fn guards() {
    check(include_str!("../cases/guards.jsonl"));
}

#[test]
fn hooks() {
    check(include_str!("../cases/hooks.jsonl"));
}
