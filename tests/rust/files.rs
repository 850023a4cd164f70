//! Rules on paths, URLs and names.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Mode, Workspace, WorkspaceOptions};
use serde_json::json;

use crate::project::{PROJECT, Project, Shorthand, Start, USER};

#[test]
fn the_anchor_is_a_path_and_never_a_pattern() {
    let project = Project::new()
        .with("[old] {a,b}/.claude/settings.json", json!({"permissions": {"deny": ["Read(/secret/**)"]}}));
    let session = Workspace::open(WorkspaceOptions { cwd: Some(project.path("[old] {a,b}")), ..project.options() })
        .unwrap()
        .start();
    assert_eq!([session.file("Read", "secret/key"), session.file("Read", "a/secret/key")], [Deny, Allow]);
}

#[test]
fn a_project_named_through_a_link_has_the_same_rules() {
    let project =
        Project::with_rules(json!({"allow": ["Edit(/src/**)"], "deny": ["Read(/key)"]})).link("alias", "project");
    let session =
        Workspace::open(WorkspaceOptions { cwd: Some(project.path("alias")), ..project.options() }).unwrap().start();
    for folder in ["alias", "project"] {
        let path = |name| project.expand(&format!("$ROOT/{folder}/{name}"));
        assert_eq!([session.file("Write", &path("src/a")), session.file("Read", &path("key"))], [Allow, Deny]);
    }
}

#[test]
fn links_lead_nowhere_that_a_name_could_not() {
    let project = Project::with_rules(json!({"deny": ["Read(~/.ssh/**)", "Read(*.key)", "Read(!public.key)"]}))
        .with("vault/id", "")
        .with("other/deep/x", "")
        .link("home/.ssh", "vault")
        .link("project/dangling", "other/new")
        .link("project/deep", "other/deep")
        .link("project/public.key", "project/private.key")
        .link("project/loop", "project/loop")
        .link("project/notes", "project/.git/config");
    let session = project.session_in(Mode::AcceptEdits);
    assert_eq!(["../vault/id", "~/.ssh/id", "public.key", "A.KEY"].map(|path| session.file("Read", path)), [Deny; 4]);
    assert_eq!(["dangling", "deep/../x", "notes"].map(|path| session.file("Write", path)), [Ask; 3]);
    assert_eq!(session.file("Read", "loop"), Allow);
}

#[test]
fn a_call_whose_subject_cannot_be_read_asks() {
    let session = Project::new().session_in(Mode::BypassPermissions);
    let calls = [
        ("Read", json!({})),
        ("Write", json!({"file_path": 7})),
        ("Bash", json!({"command": ["rm"]})),
        ("WebFetch", json!({"url": "x"})),
    ];
    assert_eq!(calls.map(|(tool, input)| session.decide(tool, input).behavior), [Ask; 4]);
}

#[test]
fn a_glob_pattern_cannot_leave_the_working_directories() {
    let session = Project::new().session();
    let glob = |pattern: &str| session.decide("Glob", json!({"pattern": pattern})).behavior;
    assert_eq!(["**/*.rs", "/etc/*", "../*", "*/../../*"].map(glob), [Allow, Ask, Ask, Ask]);
}

#[test]
fn outside_blocks_hold_in_every_mode_and_over_allow_rules() {
    let rules = json!({"allow": ["Read", "Write", "Bash"], "blockReadsOutsideWorkingDirectories": true, "blockWritesOutsideWorkingDirectories": true});
    let session = Project::with_rules(rules).session_in(Mode::BypassPermissions);
    assert_eq!(
        [session.file("Read", "../x"), session.file("Write", "../x"), session.file("Write", ".claude/settings.json")],
        [Deny; 3]
    );
    session.expect(Ask, &["cat ../x", "awk 1 /etc/passwd"]);
    assert_eq!([session.bash("/bin/awk 1 x").behavior, session.file("Write", "x")], [Allow, Allow]);
}

#[test]
fn the_folder_that_the_configuration_links_to_is_protected() {
    let project = Project::new().with("project/dotfiles/settings.json", "{}").link("home/.claude", "project/dotfiles");
    let session = project.session_in(Mode::AcceptEdits);
    assert_eq!(
        ["dotfiles/settings.json", ".claude/worktrees/a/x", ".GIT/x"].map(|path| session.file("Write", path)),
        [Ask, Allow, Ask]
    );
}

#[test]
fn domains_match_the_parsed_host() {
    let allow = [
        "WebFetch(domain:Example.test.)",
        "WebFetch(domain:*.docs.test)",
        "WebFetch(domain:api-*.test)",
        "WebFetch(domain:bücher.test)",
    ];
    let session = Project::with_rules(json!({"allow": allow})).session();
    let fetch = |url: &str| session.decide("WebFetch", json!({"url": url})).behavior;
    let allowed =
        ["https://EXAMPLE.test.:8443/a", "http://a.b.docs.test", "https://api-1.test", "https://xn--bcher-kva.test"];
    let others = [
        "https://example.test.evil.test",
        "https://example.test@evil.test",
        "https://example.test\\@evil.test",
        "https://a.example.test",
        "https://docs.test",
        "https://api-1.x.test",
        "file://example.test/x",
    ];
    assert_eq!((allowed.map(fetch), others.map(fetch)), ([Allow; 4], [Ask; 7]));
}

#[test]
fn a_managed_domain_can_skip_the_managed_ask() {
    let rules = |skips| json!({"permissions": {"ask": ["WebFetch"], "allow": ["WebFetch(domain:a.test)"], "webFetchAllowRulesSkipAsk": skips}});
    let fetch = |skips, url: &str| {
        Project::new()
            .with(crate::project::MANAGED, rules(skips))
            .session()
            .decide("WebFetch", json!({"url": url}))
            .behavior
    };
    assert_eq!(
        [fetch(true, "https://a.test"), fetch(true, "https://b.test"), fetch(false, "https://a.test")],
        [Allow, Ask, Ask]
    );
}

#[test]
fn an_mcp_allow_covers_only_its_own_server() {
    let settings = json!({"permissions": {"allow": ["mcp__a", "mcp__c__get"]}});
    let project = Project::new()
        .with(USER, settings)
        .with("home/.claude.json", json!({"mcpServers": {"a__b": {"command": "x"}}}));
    let decide = |tool| project.session().decide(tool, json!({})).behavior;
    assert_eq!(
        ["mcp__a__x", "mcp__ab__x", "mcp__a__b__x", "mcp__c__get", "mcp__c__get__all"].map(decide),
        [Allow, Ask, Ask, Allow, Ask]
    );
}

#[test]
fn names_and_parameters() {
    let project = Project::new().with(
        PROJECT,
        json!({"permissions": {"deny": ["Task(Plan)", "Agent(model: opus)", "Skill(dep *)", "mcp__a__b(depth:1*)"]}}),
    );
    let decide = |(tool, input)| project.session().decide(tool, input).behavior;
    let denied = [
        ("Agent", json!({"subagent_type": "Plan"})),
        ("Task", json!({"model": "opus"})),
        ("Skill", json!({"skill": "/dep-x"})),
        ("mcp__a__b", json!({"depth": 12})),
    ];
    assert_eq!(denied.map(decide), [Deny; 4]);
    assert_eq!(
        [("Agent", json!({})), ("TodoWrite", json!({})), ("AskUserQuestion", json!({})), ("my_tool", json!({}))]
            .map(decide),
        [Allow, Allow, Ask, Ask]
    );
}

#[test]
fn a_pattern_for_a_folder_does_not_match_a_file_of_that_name() {
    let project =
        Project::with_rules(json!({"allow": ["Edit(*/**)"], "deny": ["Read(build/)"]})).with("project/src/build", "");
    let session = project.session();
    assert_eq!(["src/a", "top.txt"].map(|path| session.file("Write", path)), [Allow, Ask]);
    assert_eq!(["build/a", "src/build"].map(|path| session.file("Read", path)), [Deny, Allow]);
}

#[test]
fn no_allow_rule_lets_grep_take_in_a_denied_file() {
    let project =
        Project::with_rules(json!({"allow": ["Grep", "Read(**)"], "deny": ["Read(.env)"]})).with("project/.env", "");
    let grep = |glob: &str| project.session().decide("Grep", json!({"pattern": "x", "glob": glob})).behavior;
    assert_eq!([".env", "**/*.rs"].map(grep), [Ask, Allow]);
}

#[test]
fn an_excluded_folder_counts_as_outside() {
    let project = Project::with_rules(json!({"workingDirectoriesExclude": ["sub"]}));
    assert_eq!(["a", "sub/a"].map(|path| project.session().file("Read", path)), [Allow, Ask]);
}

#[test]
fn a_class_of_all_but_the_slash_is_any_character_of_a_name() {
    let project = Project::new().with(PROJECT, json!({"permissions": {"deny": ["Read(./x/[!/]*.key)"]}}));
    assert_eq!(["x/z.key", "x/z.txt"].map(|path| project.session().file("Read", path)), [Deny, Allow]);
}

#[test]
fn what_is_too_large_to_look_through_for_a_denied_file_asks() {
    let project = Project::new().with("project/big/0", "");
    for name in 1..=50_000 {
        std::fs::hard_link(project.path("project/big/0"), project.path(&format!("project/big/{name}"))).unwrap();
    }
    (0..250).for_each(|name| project.write(&format!("project/small/{name}"), ""));
    let denying = |rule: &str| {
        project.write(PROJECT, json!({"permissions": {"allow": ["Bash(cp *)"], "deny": [rule]}}));
        project.session()
    };
    let grep = |rule| denying(rule).decide("Grep", json!({"path": "big"})).behavior;
    assert_eq!(["Read(secret)", "Read(/other/secret)"].map(grep), [Ask, Allow]);
    denying("Read(secret)").expect(Ask, &["cat big/*x", "cp small/* small/*"]);
    denying("Read(secret)").expect(Allow, &["cat small/*x", "cp small/* copy"]);
}

#[test]
fn among_many_rules_a_letter_that_folds_to_ascii_still_matches() {
    let read = |name: &str, path: &str| {
        let deny: Vec<_> = (0..20).map(|n| format!("Read(other{n})")).chain([format!("Read(/{name})")]).collect();
        Project::with_rules(json!({"deny": deny})).session().file("Read", path)
    };
    assert_eq!([read("key", "\u{212a}ey"), read("\u{212a}ey", "key")], [Deny; 2]);
}

#[test]
fn a_name_that_a_file_system_folds_to_a_restricted_one_is_restricted() {
    let project = Project::with_rules(json!({"deny": ["Read(secrets/**)", "Read(?.key)"]}));
    let session = project.session_in(Mode::AcceptEdits);
    let protected = [".mcp.j\u{17f}on", ".gitcon\u{fb01}g", ".g\u{200c}it/config", ".hus\u{212a}y/pre-commit"];
    assert_eq!(protected.map(|name| session.file("Write", name)), [Ask; 4]);
    assert_eq!(["\u{17f}ecrets/k", "\u{df}.key"].map(|name| session.file("Read", name)), [Deny; 2]);
}
