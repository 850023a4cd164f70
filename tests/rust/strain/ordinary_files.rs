//! Each kind of file, as editors save it.

use serde_json::{Value, json};

use crate::project::{PROJECT, Project};

const FILES: [(&str, &str); 4] = [
    (PROJECT, "{\n  \"permissions\": {\"deny\": [\"Bash(café *)\"]}\n}\n"),
    ("project/.mcp.json", "{\n  \"mcpServers\": {\"s\": {\"command\": \"café\"}}\n}\n"),
    ("project/.claude/skills/p/.claude-plugin/plugin.json", "{\n  \"name\": \"p\", \"version\": \"café\"\n}\n"),
    ("project/.claude/skills/s/SKILL.md", "---\ndescription: café\ndisallowed-tools:\n  - Bash\n---\nText\n"),
];

fn inventory(project: &Project, file: &str, bytes: &[u8]) -> Value {
    project.write(file, "");
    std::fs::write(project.path(file), bytes).unwrap();
    json!(project.open().inventory())
}

#[test]
fn marks_line_ends_and_tabs_change_nothing() {
    for (file, text) in FILES {
        let project = Project::new();
        let clean = inventory(&project, file, text.as_bytes());
        let crlf = text.replace('\n', "\r\n");
        for variant in
            [format!("\u{feff}{crlf}"), crlf, text.replace('\n', " \n"), text.replace("  ", "\t"), text.trim().into()]
        {
            assert_eq!(inventory(&project, file, variant.as_bytes()), clean, "{variant:?}");
        }
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    for (file, text) in FILES {
        let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
        let unmarked = text.replace('é', "e");
        let wide = [u16::to_le_bytes, u16::to_be_bytes].into_iter().map(|order| utf16(&unmarked, order));
        for bytes in wide.chain([text.chars().map(|latin| latin as u8).collect()]) {
            let faults = &inventory(&Project::new(), file, &bytes)["diagnostics"];
            assert!(
                faults[0]["message"].as_str().is_some_and(|cause| cause.contains("save it as UTF-8")),
                "{file}: {faults}"
            );
        }
    }
}
