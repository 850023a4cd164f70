//! A file in UTF-16 with a byte order mark reads as the same file in UTF-8.

use std::fs;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::Invoker;
use serde_json::{Value, json};

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, Start, hook};

fn convert(project: &Project, name: &str, to_bytes: fn(u16) -> [u8; 2]) {
    let text = format!("\u{feff}{}", project.read(name).replace('\n', "\r\n"));
    fs::write(project.path(name), text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()).unwrap();
}

#[test]
fn every_kind_of_file_is_read_in_either_byte_order() {
    let files = [
        (PROJECT, json!({"permissions": {"deny": ["Bash(cat 日本😀)"]}})),
        (MANAGED, json!({"permissions": {"deny": ["Bash(id)"]}})),
        ("project/.mcp.json", json!({"mcpServers": {"db": {"command": "true"}}})),
        ("project/.claude/skills/s/SKILL.md", json!("---\ndescription: Größe\ndisallowed-tools: Bash(pwd)\n---\nCafé")),
        ("project/.claude/commands/c.md", json!("Né")),
        ("project/.claude/agents/a.md", json!("---\nname: a\ndescription: d\ntools: Read\n---\n")),
        ("kit/.claude-plugin/plugin.json", json!({"name": "named"})),
        ("kit/hooks/hooks.json", hook("Stop", "true")),
    ];
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let project = files.iter().fold(Project::new(), |project, (name, content)| project.with(name, content.clone()));
        let open = || project.open_with(|options| options.plugin_dirs = vec![project.path("kit")]);
        let in_utf8 = json!(open().inventory());
        files.iter().for_each(|(name, _)| convert(&project, name, to_bytes));
        assert_eq!(json!(open().inventory()), in_utf8);

        let session = open().start();
        assert!(session.invoke("s", Invoker::User).unwrap().text.ends_with("Café"));
        session.expect(Deny, &["cat 日本😀", "id", "pwd"]);
        session.expect(Allow, &["ls"]);
    }
}

#[test]
fn invalid_bytes_are_an_error_that_names_the_encoding() {
    for (bytes, cause) in [
        (&b"{\"a\": \"\xe9\"}"[..], "it is not UTF-8"),
        (b"{\0}\0", "it is not UTF-8"),
        (b"\xff\xfe{\0}", "it is not UTF-16LE"),
        (b"\xfe\xff\xd8\x00\0}", "it is not UTF-16BE"),
        (b"\xff\xfe\0\0{\0\0\0}\0\0\0", "it is not UTF-16LE"),
    ] {
        let project = Project::new().with(PROJECT, "");
        fs::write(project.path(PROJECT), bytes).unwrap();
        project.session().expect(Ask, &["ls"]);
        assert!(project.diagnostics()[0].contains(cause), "{bytes:?}");
    }
}

#[test]
fn saving_a_rule_keeps_all_that_the_file_held() {
    let project = Project::new().with(LOCAL, json!({"note": "Größe 😀", "permissions": {"deny": ["Bash(ls)"]}}));
    convert(&project, LOCAL, u16::to_le_bytes);
    let rules = json!([{"toolName": "Bash", "ruleContent": "make"}]);
    let update = json!({"type": "addRules", "behavior": "allow", "rules": rules, "destination": "localSettings"});
    project.session().apply(&[serde_json::from_value(update).unwrap()]).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(LOCAL)).unwrap(),
        json!({"note": "Größe 😀", "permissions": {"deny": ["Bash(ls)"], "allow": ["Bash(make)"]}})
    );
}
