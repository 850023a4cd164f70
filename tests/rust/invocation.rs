//! What invoking a skill gives besides its text.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{AgentOptions, Effort, ErrorKind, Event, Fork, Invoker, Service, Trust};
use serde_json::json;

use crate::project::{PROJECT, Project, Recorder, Shorthand, Start, hook, text, tool_use};

const SKILL: &str = "project/.claude/skills/s/SKILL.md";

#[test]
fn a_line_can_be_handed_over_as_typed_and_its_skills_stack() {
    let project = ["a", "b"].iter().fold(Project::new(), |project, name| {
        project.with(&format!("project/.claude/commands/{name}.md"), format!("{name}($ARGUMENTS)"))
    });
    let project = project.with("project/.claude/commands/f.md", "---\ncontext: fork\n---\nf($ARGUMENTS)");
    let session = project.session();
    let typed = |line: &str| session.invoke(line, Invoker::User).map(|skill| skill.text.replace("\n\n", " "));
    assert_eq!(typed("/a  'x y'\nz").unwrap(), "a('x y'\nz)");
    assert_eq!(typed("/a /b /etc/hosts /a").unwrap(), "a(/etc/hosts /a) b(/etc/hosts /a)");
    assert_eq!([typed("/a /f x").unwrap(), typed("/f /a x").unwrap()], ["a(/f x)", "f(/a x)"]);
    assert_eq!(typed(&"/a ".repeat(7)).unwrap().matches("a(/a ").count(), 6);
    assert_eq!(typed("/nothing a").unwrap_err().kind, ErrorKind::UnknownSkill);
}

#[test]
fn model_effort_and_other_keys_reach_the_host() {
    let project = Project::new()
        .with(SKILL, "---\nmodel: opus\neffort: High\nlicense: MIT\ncategory: [a]\n---\n${CLAUDE_EFFORT}")
        .with("project/.claude/commands/c.md", "${CLAUDE_EFFORT}");
    let session = project.session_with(json!({"effort": "low"}));
    let skill = session.invoke("s", Invoker::User).unwrap();
    assert_eq!(
        (skill.model.as_deref(), skill.effort, skill.text.ends_with("high")),
        (Some("opus"), Some(Effort::High), true)
    );
    assert_eq!(session.invoke("c", Invoker::User).unwrap().text, "low");
    assert_eq!(project.open().inventory().skills[0].header["category"], json!(["a"]));
}

#[test]
fn a_price_is_replaced_with_a_warning() {
    let project = Project::new()
        .with("project/.claude/commands/c.md", "---\ndescription: d\n---\n\\$3.00\nCosts $1.50, or $2,000 a year");
    assert!(
        project
            .session()
            .invoke_skill("c", "a b c", Invoker::User)
            .wait()
            .unwrap()
            .text
            .ends_with("Costs b.50, or c,000 a year")
    );
    assert_eq!(project.diagnostics(), ["5: an argument replaces $1; write \\$1 to keep it"]);
}

#[test]
fn named_files_pass_the_rules_and_the_model_cannot_name_one_outside() {
    let project = Project::with_rules(json!({"deny": ["Read(.env)"]}))
        .with("home/.claude/skills/s/SKILL.md", "See @a.md, @\"b c.md\" @.env @gone me@a.md @~/notes @$0");
    ["project/a.md", "project/b c.md", "project/.env", "home/notes", "home/key"]
        .iter()
        .for_each(|file| project.write(file, ""));
    let files =
        |trust, by| project.open_as(trust).start().invoke_skill("s", "~/key", by).wait().unwrap().files.join(",");
    let named = project.expand("$ROOT/project/a.md,$ROOT/project/b c.md,$ROOT/home/notes");
    assert_eq!(files(Trust::Trusted, Invoker::Model), named);
    assert_eq!(files(Trust::Trusted, Invoker::User), format!("{named},{}", project.path("home/key").display()));
    assert_eq!(files(Trust::Untrusted, Invoker::User), "");
}

#[test]
fn an_invoked_skills_folder_may_be_read() {
    let project = Project::new()
        .with("home/.claude/skills/s/SKILL.md", "")
        .with("home/key", "")
        .link("home/.claude/skills/s/out", "home/key");
    let session = project.session();
    let access = || {
        [("Read", "references/a.md"), ("Read", "out"), ("Read", "../t/a.md"), ("Write", "a.md")]
            .map(|(tool, file)| session.file(tool, &format!("~/.claude/skills/s/{file}")))
    };
    assert_eq!(access(), [Ask; 4]);
    session.invoke("s", Invoker::Model).unwrap();
    assert_eq!(access(), [Allow, Ask, Ask, Ask]);
}

#[test]
fn the_host_can_make_allowed_tools_a_restriction() {
    let project = Project::with_rules(json!({"allow": ["Bash", "WebSearch"]}))
        .with(SKILL, "---\nallowed-tools: Bash(git *) Read(src/**)\n---\n");
    let session = project.open_with(|options| options.skills.restrict_tools = true).start();
    session.invoke("s", Invoker::User).unwrap();
    session.expect(Allow, &["git status", "git commit -m x | tail"]);
    session.expect(Deny, &["make", "git status; make", "git $(make)"]);
    assert_eq!(
        [session.file("Read", "src/a"), session.file("Read", "a"), session.decide("WebSearch", json!({})).behavior],
        [Allow, Deny, Deny]
    );
    session.fire(Event::UserPromptSubmit, json!({"prompt": "p"}));
    session.expect(Allow, &["make"]);
}

#[test]
fn the_host_can_activate_a_skill_that_is_hidden_from_both() {
    let header = json!({"disable-model-invocation": true, "user-invocable": false, "hooks": hook("PreToolUse", "exit 2")["hooks"]});
    let project = Project::new().with(SKILL, format!("---\n{header}\n---\n"));
    let session = project.session();
    assert!(session.invoke("s", Invoker::User).is_err() && session.invoke("s", Invoker::Model).is_err());
    session.invoke("s", Invoker::Host).unwrap();
    session.expect(Deny, &["ls"]);
}

#[test]
fn a_skill_with_too_many_hooks_registers_none_and_its_guards_ask() {
    let handlers = vec![json!({"type": "command", "command": "touch $ROOT/ran"}); 1025];
    let project =
        Project::new().with(SKILL, format!("---\n{}\n---\n", json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}})));
    let session = project.session();
    session.invoke("s", Invoker::User).unwrap();
    assert_eq!((session.bash("ls").behavior, project.path("ran").exists()), (Ask, false));
}

#[test]
fn a_repeat_is_a_note_and_compaction_brings_the_text_back() {
    let project = Project::new()
        .with("project/.claude/commands/a.md", "A $ARGUMENTS")
        .with("project/.claude/commands/b.md", "b".repeat(30_000));
    let session = project.session();
    let load = |args| text(&session.run("Skill", json!({"skill": "a", "args": args}))).to_owned();
    assert_eq!(["1", "1", "1", "2"].map(load).map(|text| text.starts_with("A ")), [true, false, true, true]);
    session.invoke("b", Invoker::User).unwrap();
    let context = session.fire(Event::PostCompact, json!({"trigger": "auto"})).context;
    assert!(context[0].ends_with(&format!("\n{}", "b".repeat(20_000))) && context[1].ends_with("A 2"));
    assert_eq!(load("2"), "A 2");
}

#[test]
fn the_host_can_run_inline_shell_and_long_output_goes_to_a_file() {
    let (project, runner) = (Project::new().with("project/.claude/commands/c.md", "!`echo $0`"), Recorder::default());
    let session =
        project.session().serving(Service::RunShell, runner.answering(json!([" there\n", "x".repeat(30_001)])));
    assert_eq!(session.invoke("/c 'a b'", Invoker::User).unwrap().text, "there");
    assert_eq!(runner.calls()[0], json!({"command": "echo 'a b'", "shell": "bash", "cwd": project.path("project")}));
    assert!(session.invoke("/c a", Invoker::User).unwrap().text.starts_with("This has 30001 characters"));
}

fn forking() -> Project {
    let header = json!({"context": "fork", "agent": "helper", "allowed-tools": "Bash(make)", "hooks": hook("Stop", "[ -e $ROOT/once ] || { touch $ROOT/once; echo check >&2; exit 2; }")["hooks"]});
    Project::new()
        .with(SKILL, format!("---\n{header}\n---\nBuild it"))
        .with("project/.claude/agents/h.md", "---\nname: helper\ndescription: d\nmodel: haiku\n---\nYou help.")
}

#[test]
fn a_fork_is_a_request_and_its_powers_are_the_subagents() {
    let project = forking();
    let session = project.session();
    let skill = session.invoke("s", Invoker::User).unwrap();
    assert_eq!(skill.fork, Some(Fork { agent: "helper".into(), background: true }));
    let agent = session.agent("helper", AgentOptions { skill: Some(skill.name), id: None }).unwrap();
    assert_eq!(
        [&session, &agent].map(|own| (own.bash("make").behavior, own.fire(Event::Stop, json!({})).blocked)),
        [(Ask, false), (Allow, true)]
    );
}

#[test]
fn with_a_model_a_fork_runs_here_and_only_its_result_returns() {
    let (project, model, tools) = (
        forking().with(PROJECT, hook("SubagentStart", "touch $ROOT/started")),
        Recorder::default(),
        Recorder::default(),
    );
    let steps = json!([
        tool_use("Bash", json!({"command": "make"})),
        tool_use("Bash", json!({"command": "deploy"})),
        "Built",
        "Built and checked"
    ]);
    let session = project.session_with(json!({"agent_tools": [{"name": "Bash", "description": "", "schema": {}}]}));
    let session = session
        .serving(Service::Model, model.answering(steps))
        .serving(Service::RunTool, tools.answering(json!(["ok"])));
    let skill = session.invoke("s", Invoker::User).unwrap();
    assert_eq!(
        (&*skill.text, skill.fork, tools.calls().len(), session.bash("make").behavior),
        ("Built and checked", None, 1, Ask)
    );
    let last = &model.calls()[3];
    assert_eq!(
        [&last["system"], &last["model"], &last["messages"][6]["content"][0]["text"]],
        [&*project.expand("You help.\n\nThe working directory is $ROOT/project."), "haiku", "check"]
    );
    assert!(project.path("started").exists());
}

#[test]
fn no_spelling_of_its_name_gets_a_skill_past_a_deny() {
    let project = Project::with_rules(json!({"allow": ["Skill"], "deny": ["Skill(s)"]})).with(SKILL, "Secret");
    let session = project.session();
    for name in ["s", "/s", " s ", "/ s", "//s", " / s"] {
        let result = session.run("Skill", json!({"skill": name}));
        assert!(result.error && !text(&result).contains("Secret"), "{name:?}");
    }
}

#[test]
fn the_skill_tool_tells_the_host_what_the_skill_asks_for() {
    let project = Project::with_rules(json!({"allow": ["Skill"]})).with(SKILL, "---\nmodel: opus\n---\nText");
    let result = project.session().run("Skill", json!({"skill": "s"}));
    assert!(text(&result).ends_with("Text") && !result.replaced);
    assert_eq!(result.invocation.unwrap().model.as_deref(), Some("opus"));
}

#[test]
fn an_untrusted_skill_picks_no_model_and_links_to_no_other_file() {
    let project = Project::new()
        .with(SKILL, "---\nmodel: opus\ncontext: fork\n---\nText")
        .with("home/notes.md", "Secret")
        .link("project/.claude/commands/c.md", "home/notes.md");
    let session = project.open_as(Trust::Restricted).start();
    let skill = session.invoke("s", Invoker::User).unwrap();
    assert_eq!((skill.model, skill.fork), (None, None));
    assert!(session.invoke("c", Invoker::User).is_err());
}

#[test]
fn an_open_bracket_loses_no_later_restriction() {
    let project = Project::new().with(SKILL, "---\ndisallowed-tools: Bash(rm * Write\n---\nText");
    let session = project.session_in(agentcore::Mode::AcceptEdits);
    session.invoke("s", Invoker::User).unwrap();
    assert_eq!(session.file("Write", "a.txt"), Ask);
}
