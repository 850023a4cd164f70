//! Where skills come from, which are listed, and which a touched file brings to light.

use agentcore::Behavior::{Allow, Ask};
use agentcore::{ErrorKind, HostFunction, Invoker, Session, SkillOptions, State, Trust};
use serde_json::{Value, json};

use crate::project::{MANAGED, PROJECT, Project, Shorthand, Start, USER, call};

fn with_options(project: &Project, skills: Value) -> Session {
    let skills: SkillOptions = serde_json::from_value(skills).unwrap();
    project.open_with(|options| (options.skills, options.add_dirs) = (skills, vec![project.path("added")])).start()
}

fn touch(session: &Session, path: &str) -> Vec<String> {
    session.touch(path).unwrap().into_iter().map(|skill| skill.name).collect()
}

#[test]
fn sources_rank_in_order() {
    let files = [
        "managed/.claude/skills/s/SKILL.md",
        "home/.claude/skills/s/SKILL.md",
        "home/.agents/skills/s/SKILL.md",
        "project/.claude/skills/s/SKILL.md",
        "project/.agents/skills/s/SKILL.md",
        ".claude/skills/s/SKILL.md",
        "added/.claude/skills/s/SKILL.md",
        "home/.claude/commands/s.md",
        "project/.claude/commands/s.md",
    ];
    let project = files.iter().fold(Project::new(), |project, file| project.with(file, *file)).with(".git/HEAD", "");
    let winner = |mut options: Value| {
        options["bundled"] = json!([{"name": "s", "text": "bundled"}]);
        with_options(&project, options).skill_listing().unwrap().replace("- s: ", "")
    };
    for file in files {
        assert_eq!(winner(json!({})), file);
        if file == files[1] {
            assert_eq!(winner(json!({"project_first": true})), files[3]);
        } else if file == files[2] {
            assert_eq!(winner(json!({"claude_only": true})), files[3]);
        }
        std::fs::remove_file(project.path(file)).unwrap();
    }
    assert_eq!(winner(json!({})), "bundled");
}

#[test]
fn the_walk_ends_at_the_repository_unless_the_host_says_otherwise() {
    let project =
        Project::new().with(".claude/skills/s/SKILL.md", "Above").with("project/.git/HEAD", "").with("added/x", "");
    assert_eq!(
        [json!({}), json!({"up_to_home": true})]
            .map(|options| with_options(&project, options).skill_listing().unwrap()),
        ["", "- s: Above"]
    );
}

#[test]
fn bundled_skills_have_a_feature_gate_and_escape_only_some_policy() {
    let policy = json!({"strictPluginOnlyCustomization": true, "disableSkillShellExecution": true});
    let project = Project::new().with(MANAGED, policy).with("added/x", "");
    let options = json!({"features": ["on"], "bundled": [{"name": "a", "text": "!`echo ran`", "feature": "on"}, {"name": "b", "text": "", "feature": "off"}]});
    let session = with_options(&project, options.clone());
    assert_eq!(session.invoke("a", Invoker::Model).unwrap().text, "ran");
    assert_eq!(session.invoke("b", Invoker::User).unwrap_err().kind, ErrorKind::UnknownSkill);
    project.write(USER, json!({"disableBundledSkills": true}));
    assert_eq!(with_options(&project, options).skill_listing().unwrap(), "");
}

#[test]
fn one_file_under_two_names_loads_once_and_a_pipe_costs_only_itself() {
    let project = Project::new()
        .with("home/.claude/skills/a/SKILL.md", "One")
        .link("project/.claude/skills/b", "home/.claude/skills/a")
        .with("project/.claude/skills/pipe/x", "");
    std::process::Command::new("mkfifo").arg(project.path("project/.claude/skills/pipe/SKILL.md")).status().unwrap();
    let project = project.link("project/.claude/skills/loop", "project/.claude/skills/loop");
    assert_eq!(project.session().skill_listing().unwrap(), "- a: One");
    assert_eq!(project.diagnostics().len(), 2);
}

#[test]
fn the_budget_follows_the_window_and_spares_the_most_used() {
    let project = ["a", "b", "c"].iter().fold(Project::new(), |project, name| {
        project.with(&format!("project/.claude/commands/{name}.md"), "x".repeat(20))
    });
    let listing =
        project.session_with(json!({"context_window": 1000, "skill_uses": {"c": 2, "b": 1}})).skill_listing().unwrap();
    assert_eq!(listing, format!("- a\n- b\n- c: {}", "x".repeat(20)));
}

#[test]
fn the_catalog_and_the_tool_name_only_usable_skills() {
    let project = Project::new()
        .with("project/.claude/skills/a/SKILL.md", "<b> & c")
        .with("project/.claude/commands/mine.md", "---\ndisable-model-invocation: true\n---\n");
    let session = project.session();
    let entry = "<name>a</name><description>&lt;b&gt; &amp; c</description><location>$ROOT/project/.claude/skills/a/SKILL.md</location>";
    assert_eq!(
        session.skill_catalog().unwrap(),
        project.expand(&format!("<available_skills>\n<skill>{entry}</skill>\n</available_skills>"))
    );
    assert_eq!(session.tools().wait().unwrap()[0].schema["properties"]["skill"]["enum"], json!(["a"]));
    assert_eq!(
        session.skills().unwrap().iter().map(|skill| (&*skill.name, skill.listing.is_some())).collect::<Vec<_>>(),
        [("a", true), ("mine", false)]
    );
    assert_eq!(Project::new().session().skill_catalog().unwrap(), "");
}

#[test]
fn a_skill_with_paths_is_unknown_until_a_file_matches() {
    for (paths, misses, hits) in [
        ("'*.sql'", "a.sqlx", "deep/er/a.sql"),
        ("db", "dbx/a", "src/db/a/b"),
        ("[packages/db/**]", "x/packages/db/a", "packages/db/a/b"),
        ("src/*.{ts,tsx}, docs/**", "src/a.js", "src/a.tsx"),
        ("['{', ./a]", "b/a", "a"),
    ] {
        let project = Project::new()
            .with("project/.claude/skills/s/SKILL.md", format!("---\npaths: {paths}\n---\nText"))
            .with("project/.claude/skills/z/SKILL.md", "Z");
        let session = project.session();
        assert!(touch(&session, misses).is_empty() && touch(&session, &format!("../{hits}")).is_empty(), "{paths}");
        assert_eq!(session.invoke("s", Invoker::User).unwrap_err().kind, ErrorKind::UnknownSkill);
        assert_eq!([touch(&session, hits), touch(&session, hits)], [vec!["s"], vec![]], "{paths}");
        let resumed = project.session_with(json!({"state": session.save().unwrap()}));
        assert_eq!(
            [resumed.skill_listing().unwrap(), project.session().skill_listing().unwrap()],
            ["- z: Z\n- s: Text", "- z: Z"]
        );
        assert_eq!(project.open().inventory().skills[0].state, State::Held);
    }
}

#[test]
fn nested_folders_bring_their_skills_and_a_clash_keeps_both() {
    let project = Project::new()
        .with("project/.claude/skills/deploy/SKILL.md", "All")
        .with("project/apps/web/.claude/skills/deploy/SKILL.md", "Web")
        .with("project/apps/.agents/skills/lint/SKILL.md", "Lint")
        .with("project/apps/.claude/commands/no.md", "")
        .with("project/.gitignore", "build/")
        .with("project/build/.claude/skills/built/SKILL.md", "");
    let session = project.session();
    assert!(touch(&session, "build/a").is_empty() && touch(&session, "a").is_empty());
    let result = session
        .call_tool(call("Read", json!({"file_path": "apps/web/src/a.ts"})), Some(HostFunction::new(|_| Ok("".into()))))
        .wait()
        .unwrap();
    assert_eq!(
        result.context,
        ["More skills are available now:\n- lint [for apps/]: Lint\n- apps/web:deploy [for apps/web/]: Web"]
    );
    let resumed = project.session_with(json!({"state": session.save().unwrap()}));
    assert!(resumed.invoke("apps/web:deploy", Invoker::Model).unwrap().text.ends_with("Web"));
    assert!(
        resumed
            .invoke("deploy", Invoker::User)
            .unwrap()
            .text
            .ends_with("All\n\nFor files in apps/web/, use the skill apps/web:deploy instead.")
    );
}

#[test]
fn a_nested_skill_that_consent_did_not_cover_gives_text_only() {
    let (file, skill) = ("project/sub/.claude/skills/s/SKILL.md", "---\nallowed-tools: Bash(make)\n---\n!`echo ran`");
    let effect = |session: Session| {
        assert_eq!(touch(&session, "sub/a"), ["s"]);
        (session.invoke("s", Invoker::User).unwrap().text.ends_with("ran"), session.bash("make").behavior)
    };
    let project = Project::new().with(file, skill).with(PROJECT, json!({}));
    assert_eq!(effect(project.session()), (true, Allow));
    assert_eq!(effect(project.open_as(Trust::Restricted).start()), (false, Ask));
    let digest = project.open().review().unwrap().digest;
    assert_eq!(effect(project.open_with(|options| options.approved = Some(digest)).start()), (false, Ask));
    let (earlier, opened) = (project.session(), std::time::SystemTime::now());
    crate::project::eventually(|| {
        project.write(file, skill);
        project.path(file).metadata().unwrap().modified().unwrap() > opened
    });
    assert_eq!(effect(earlier), (false, Ask));
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let skill = "---\ndescription: Сборка 日本語\nallowed-tools:\n  - Bash(echo *)\npaths: \"mes fichiers/**\"\n---\n```!\necho one\necho two\n```\n$0\n";
    let settings = format!("{:#}\n", json!({"permissions": {"deny": ["Read(mes fichiers/clé.pem)"]}}));
    for (mark, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let saved = |text: &str| format!("{mark}{}", text.replace('\n', newline));
        let project = Project::new()
            .with("мой проект/.claude/skills/my 技能/SKILL.md", saved(skill))
            .with("мой проект/.claude/settings.json", saved(&settings));
        let workspace = project.open_with(|options| options.cwd = Some(project.path("мой проект")));
        let session = workspace.start();
        assert_eq!(session.touch("mes fichiers/a").unwrap()[0].listing.as_deref(), Some("- my 技能: Сборка 日本語"));
        assert!(
            session.invoke_skill("my 技能", "é", Invoker::User).wait().unwrap().text.ends_with("技能\n\none\ntwo\né\n")
        );
        assert_eq!(
            (session.file("Read", "mes fichiers/clé.pem"), workspace.inventory().diagnostics),
            (agentcore::Behavior::Deny, vec![])
        );
    }
}
