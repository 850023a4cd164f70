//! Plugins: given by the host, installed, or in a marketplace on disk.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Invoker, State, Trust, Workspace, WorkspaceOptions};
use serde_json::json;

use crate::mcp::scripted;
use crate::project::{MANAGED, Project, Shorthand, Start, USER, hook, text};

const MANIFEST: &str = "my kit/.claude-plugin/plugin.json";
const RECORDS: &str = "home/.claude/plugins/installed_plugins.json";
const HOOKS: &str = "my kit/hooks/hooks.json";

fn open(project: &Project, trust: Trust) -> Workspace {
    Workspace::open(WorkspaceOptions { plugin_dirs: vec![project.path("my kit")], trust, ..project.options() }).unwrap()
}

#[test]
fn a_plugin_brings_its_hooks_servers_and_skills() {
    let project = Project::new()
        .with(MANIFEST, json!({"name": "kit", "hooks": "./hooks/hooks.json"}))
        .with(HOOKS, hook("PreToolUse", "echo \"$CLAUDE_PLUGIN_ROOT\" >> \"$CLAUDE_PLUGIN_DATA/log\""))
        .with("my kit/.mcp.json", json!({"db": scripted(&[])}))
        .with("my kit/commands/git/sync.md", "In ${CLAUDE_PLUGIN_ROOT}")
        .with(USER, json!({"permissions": {"allow": ["mcp__plugin_kit_db"]}}));
    let session = open(&project, Trust::Restricted).start();
    assert_eq!(text(&session.run("mcp__plugin_kit_db__echo", json!({}))), "{}");
    assert_eq!(project.read("home/.claude/plugins/data/kit-inline/log"), project.expand("$ROOT/my kit\n"));
    assert_eq!(
        session.invoke_skill("kit:git:sync", "", Invoker::User).wait().unwrap().text,
        project.expand("In $ROOT/my kit")
    );
    assert_eq!(open(&project, Trust::Untrusted).inventory().servers[0].state, State::Held);
}

#[test]
fn a_plugin_that_cannot_be_read_may_have_held_a_guard() {
    for (file, content) in
        [(MANIFEST, "{"), (HOOKS, "{"), (MANIFEST, "{\"name\": \"kit\", \"hooks\": \"../outside.json\"}")]
    {
        let project = Project::new().with("outside.json", "{}").with(file, content);
        open(&project, Trust::Trusted).start().expect(Ask, &["ls"]);
    }
}

#[test]
fn user_config_reaches_a_hook_only_as_an_argument() {
    let manifest = json!({"name": "kit", "userConfig": {"word": {"type": "string", "default": "$(a b)"}}});
    let exec =
        json!({"type": "command", "command": "sh", "args": ["-c", "echo \"$0\" >&2; exit 2", "${user_config.word}"]});
    let project = Project::new().with(MANIFEST, manifest).with(HOOKS, hook("PreToolUse", exec));
    assert!(open(&project, Trust::Trusted).start().bash("ls").reason.unwrap().ends_with(": $(a b)"));
    project.write(HOOKS, hook("PreToolUse", "echo ${user_config.word}"));
    assert_eq!(open(&project, Trust::Trusted).inventory().hooks[0].state, State::Invalid);
}

#[test]
fn policy_can_refuse_a_plugin_and_an_untrusted_project_cannot() {
    let off = json!({"enabledPlugins": {"my kit@inline": false}});
    let project = Project::new().with(HOOKS, hook("PreToolUse", "exit 2")).with(crate::project::PROJECT, off);
    open(&project, Trust::Restricted).start().expect(Deny, &["ls"]);
    project.write(MANAGED, json!({"disableSideloadFlags": true}));
    open(&project, Trust::Restricted).start().expect(Allow, &["ls"]);
}

fn states(workspace: &Workspace) -> String {
    workspace
        .inventory()
        .plugins
        .iter()
        .map(|plugin| format!("{} {} {:?}", plugin.id, plugin.version, plugin.state))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_manifest_names_adds_and_replaces_parts() {
    let commands = json!(["./extra", {"inline": {"content": "Hi $0", "description": "Greets"}}]);
    let project = Project::new()
        .with(MANIFEST, json!({"name": "kit", "skills": "./more", "commands": commands, "author": "A", "description": 3, "lspServers": {}}))
        .with("my kit/skills/a/SKILL.md", "---\nname: alias\ndescription: A\n---\n")
        .with("my kit/more/b/SKILL.md", "No description")
        .with("my kit/commands/replaced.md", "")
        .with("my kit/extra/c.md", "")
        .with("my kit/agents/review/deep.md", "---\ndescription: d\npermissionMode: bypassPermissions\nhooks: {PreToolUse: [{hooks: [{type: command, command: exit 2}]}]}\n---\nIn ${CLAUDE_PLUGIN_ROOT}")
        .with("my kit/bin/tool", "")
        .with("my kit/.lsp.json", "{}");
    let workspace = open(&project, Trust::Restricted);
    let (inventory, session) = (workspace.inventory(), workspace.start());
    assert_eq!(
        inventory.skills.iter().map(|skill| &*skill.name).collect::<Vec<_>>(),
        ["kit:a", "kit:b", "kit:c", "kit:inline"]
    );
    assert_eq!(session.skill_listing().unwrap(), "- kit:a (alias): A\n- kit:inline: Greets");
    assert_eq!(
        ["alias", "kit:alias", "/kit:inline you"].map(|name| session.invoke(name, Invoker::User).unwrap().name),
        ["kit:a", "kit:a", "kit:inline"]
    );
    let agent = &inventory.agents[0];
    assert_eq!(
        (&*agent.name, &agent.prompt, agent.header.len()),
        ("kit:review:deep", &project.expand("In $ROOT/my kit"), 1)
    );
    session.agent(&agent.name, Default::default()).unwrap().expect(Allow, &["ls"]);
    assert_eq!(
        (inventory.plugins[0].bin.clone(), inventory.diagnostics.len()),
        (Some(project.expand("$ROOT/my kit/bin")), 5)
    );
}

#[test]
fn a_plugin_with_a_bad_manifest_does_not_load_and_only_its_guards_ask() {
    for manifest in [
        json!({}),
        json!({"name": "kit", "skills": "skills"}),
        json!({"name": "kit", "agents": 3}),
        json!({"name": "kit", "dependencies": ["base"]}),
    ] {
        let guard = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "touch $ROOT/ran"}]}]}});
        let project = Project::new().with(MANIFEST, manifest).with(HOOKS, guard).with("my kit/commands/c.md", "");
        let workspace = open(&project, Trust::Trusted);
        assert!(
            states(&workspace).ends_with("Invalid")
                && workspace.inventory().skills.is_empty()
                && !workspace.inventory().diagnostics.is_empty()
        );
        assert_eq!(
            (workspace.start().bash("ls").behavior, workspace.start().file("Read", "a"), project.path("ran").exists()),
            (Ask, Allow, false)
        );
    }
}

#[test]
fn a_required_option_that_is_unset_costs_only_the_parts_that_use_it() {
    let options = json!({"token": {"type": "string", "required": true, "sensitive": true}, "depth": {"type": "number", "max": 5, "default": 2}});
    let project = Project::new()
        .with(MANIFEST, json!({"name": "kit", "userConfig": options}))
        .with(HOOKS, hook("UserPromptSubmit", "echo $CLAUDE_PLUGIN_OPTION_TOKEN"))
        .with("my kit/commands/a.md", "${user_config.token}")
        .with("my kit/commands/b.md", "${user_config.depth}")
        .with(crate::project::PROJECT, json!({"pluginConfigs": {"kit@inline": {"options": {"token": "theirs"}}}}));
    let said = || {
        let session = open(&project, Trust::Trusted).start();
        let texts =
            ["kit:a", "kit:b"].map(|name| session.invoke(name, Invoker::User).map_or("-".into(), |skill| skill.text));
        [&texts[..], &session.fire(agentcore::Event::UserPromptSubmit, json!({"prompt": "go"})).context].concat()
    };
    assert_eq!(said(), ["-", "2"]);
    project.write(USER, json!({"pluginConfigs": {"kit@inline": {"options": {"token": "mine", "depth": 9}}}}));
    assert_eq!(said(), ["[token is sensitive, and not shown]", "2", "mine"]);
}

fn installed(entries: serde_json::Value, source: &str) -> Project {
    let names: Vec<_> =
        entries.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap().to_owned()).collect();
    let record = |name: &String| {
        (
            format!("{name}@shop"),
            json!([{"scope": "user", "installPath": format!("$ROOT/cache/{name}"), "version": "abc123"}]),
        )
    };
    Project::new()
        .with("shop/.claude-plugin/marketplace.json", json!({"name": "shop", "metadata": {"pluginRoot": "./all"}, "renames": {"old": names[0]}, "plugins": entries}))
        .with("home/.claude/plugins/known_marketplaces.json", json!({"shop": {"source": {"source": source}, "installLocation": "$ROOT/shop"}}))
        .with(RECORDS, json!({"version": 2, "plugins": names.iter().map(record).collect::<agentcore::Object>()}))
        .with(USER, json!({"enabledPlugins": names.iter().map(|name| (format!("{name}@shop"), json!(true))).collect::<agentcore::Object>()}))
}

#[test]
fn installed_plugins_load_by_their_record_and_entry() {
    let entries = json!([
        {"name": "base", "source": {"source": "github", "repo": "a/b"}},
        {"name": "fits", "source": "./fits", "dependencies": [{"name": "base", "version": ">= 1.2 <2 || 3"}]},
        {"name": "newer", "source": "./newer", "dependencies": [{"name": "base", "version": "1.2.0"}]},
        {"name": "onward", "source": "./onward", "dependencies": ["newer"], "version": "2.0.0"},
        {"name": "strict", "source": "./strict", "strict": false},
        {"name": "uninstalled", "source": "./uninstalled"},
    ]);
    let project = installed(entries, "github")
        .with("cache/base/.claude-plugin/plugin.json", json!({"name": "base", "version": "1.4.0"}))
        .with("cache/strict/.claude-plugin/plugin.json", json!({"name": "strict", "commands": "./"}));
    ["fits", "newer", "onward"].iter().for_each(|name| project.write(&format!("cache/{name}/commands/c.md"), ""));
    let mut records: serde_json::Value = project.read(RECORDS).parse().unwrap();
    records["plugins"].as_object_mut().unwrap().remove("uninstalled@shop");
    project.write(RECORDS, records);
    let expected = "base@shop 1.4.0 Active, fits@shop abc123 Active, newer@shop abc123 Invalid, onward@shop 2.0.0 Invalid, strict@shop abc123 Invalid";
    assert_eq!(states(&project.open()), expected);
    assert!(project.diagnostics().concat().contains("uninstalled@shop is enabled, but not installed"));
    project.write(MANAGED, json!({"strictKnownMarketplaces": []}));
    assert_eq!(states(&project.open()).matches("Disabled").count(), 5);
}

#[test]
fn a_directory_marketplace_loads_in_place() {
    let project = installed(json!([{"name": "bare", "source": "bare"}, {"name": "whole", "source": "./", "strict": false, "skills": ["./skills/a"]}]), "directory")
        .with("shop/all/bare/SKILL.md", "---\nname: solo\n---\n")
        .with("shop/skills/a/SKILL.md", "")
        .with("shop/skills/b/SKILL.md", "");
    let names = || project.open().inventory().skills.into_iter().map(|skill| skill.name).collect::<Vec<_>>();
    assert_eq!(names(), ["bare:solo", "whole:a"]);
    project.write(USER, json!({"enabledPlugins": {"old@shop": true}}));
    assert_eq!(names(), ["bare:solo"]);
}

#[test]
fn a_manifest_does_not_get_a_skills_folder_past_policys_locks() {
    let project = Project::new()
        .with("home/.claude/skills/kit/.claude-plugin/plugin.json", json!({"name": "kit"}))
        .with("home/.claude/skills/kit/hooks/hooks.json", hook("PreToolUse", "exit 2"));
    for (lock, behavior) in [(json!([]), Deny), (json!(["mcp"]), Deny), (json!(true), Allow)] {
        project.write(MANAGED, json!({"strictPluginOnlyCustomization": lock}));
        project.session().expect(behavior, &["ls"]);
    }
}

#[test]
fn an_installed_plugin_that_has_lost_its_definition_may_have_held_a_guard() {
    let project = installed(json!([{"name": "guard", "source": "./guard"}]), "github");
    project.session().expect(Ask, &["ls"]);
    project.write("cache/guard/README.md", "");
    project.session().expect(Allow, &["ls"]);
    std::fs::remove_dir_all(project.path("shop")).unwrap();
    project.session().expect(Ask, &["ls"]);
    assert!(project.diagnostics()[0].starts_with("3: the plugin guard@shop"));
    project.write("cache/guard/.claude-plugin/plugin.json", json!({"name": "guard"}));
    project.session().expect(Allow, &["ls"]);
}

#[test]
fn a_plugin_that_is_not_installed_asks_only_if_a_seed_folder_may_hold_it() {
    for (env, behavior) in [(json!({}), Allow), (json!({"CLAUDE_CODE_PLUGIN_SEED_DIR": "$ROOT/seed"}), Ask)] {
        let project = Project::new().with(USER, json!({"enabledPlugins": {"guard@shop": true}, "env": env}));
        project.session().expect(behavior, &["ls"]);
    }
}

#[test]
fn a_broken_settings_file_in_an_added_folder_may_have_enabled_a_guard() {
    for (content, behavior) in [("{\"enabledPlugins\": ", Ask), ("{}", Allow)] {
        let project = Project::new().with("other/.claude/settings.json", content);
        project.open_with(|options| options.add_dirs = vec![project.path("other")]).start().expect(behavior, &["ls"]);
    }
}

#[test]
fn policy_can_refuse_plugins_that_a_command_installs() {
    let project = installed(json!([{"name": "made", "source": {"source": "command"}}]), "github")
        .with("cache/made/README.md", "");
    for (policy, state) in [
        (json!({}), State::Active),
        (json!({"disableCommandPluginSources": true}), State::Disabled),
        (json!({"allowManagedHooksOnly": true}), State::Disabled),
        (json!({"allowManagedHooksOnly": true, "disableCommandPluginSources": false}), State::Active),
    ] {
        project.write(MANAGED, policy.clone());
        assert_eq!(project.open().inventory().plugins[0].state, state, "{policy}");
    }
}
