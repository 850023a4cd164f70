//! Loading, listing and invoking skills.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{ErrorKind, Event, Invoker, Result, State};
use serde_json::json;

use crate::project::{PROJECT, Project, Shorthand, hook, text};

const SKILL: &str = "project/.claude/skills/s/SKILL.md";

fn render(project: &Project, args: &str) -> Result<String> {
    let text = project.session().invoke_skill("s", args, Invoker::User).wait()?.text;
    Ok(text.split_once("\n\n").unwrap().1.to_owned())
}

#[test]
fn headers_as_people_write_them() {
    for (header, listing) in [
        ("\u{feff}---\r\ndescription: Строит 日本語\r\n---\r\n", "- s: Строит 日本語"),
        (
            "---\ndescription: Builds it\n  Use when: releasing\nname: no\n---\n",
            "- s (no): Builds it Use when: releasing",
        ),
        ("---\ndescription: `x` first\ntools: *\nmetadata:\n\tkey: 1\n---\n", "- s: `x` first"),
        ("---\ndescription: a\ndescription: 12 # note\n---\n", "- s: 12"),
        ("---\rdescription: Old Mac\r---\r", "- s: Old Mac"),
        ("---\ndescription: 123456789012345678901234567890\n---\n", "- s: 123456789012345678901234567890"),
        ("---\ndescription: a\ndisable-model-invocation: 0x1\n---\n", ""),
        ("---\n---\n# Title\n", "- s: Title"),
        ("\n---\ndisable-model-invocation: true\n---\n", ""),
    ] {
        assert_eq!(Project::new().with(SKILL, header).session().skill_listing().unwrap(), listing);
    }
}

#[test]
fn a_merge_key_grants_only_what_yaml_says_it_does() {
    for (header, grants) in [
        ("base: &base {allowed-tools: Bash}\n<<: *base", "Bash"),
        ("<<: [{allowed-tools: Read}, {allowed-tools: Bash}]", "Read"),
        ("allowed-tools: Read\n<<: {allowed-tools: Bash}", "Read"),
        ("<<: {allowed-tools: Bash}\nallowed-tools:", ""),
        ("\"<<\": {allowed-tools: Bash}", ""),
        ("!!str <<: {allowed-tools: Bash}", ""),
        ("<<:\nallowed-tools: Read", "Read"),
    ] {
        let session = Project::new().with(SKILL, format!("---\n{header}\n---\n")).session();
        assert_eq!(session.invoke_skill("s", "", Invoker::User).wait().unwrap().grants.join(" "), grants, "{header}");
    }
    let hooks = "hooks:\n  <<: {PreToolUse: [{hooks: [{type: command, command: 'true'}]}]}";
    for (own, count) in [("", 1), ("\n  PreToolUse: []", 0)] {
        let project = Project::new().with(SKILL, format!("---\n{hooks}{own}\n---\n"));
        assert_eq!(project.open().inventory().hooks.len(), count);
    }
}

#[test]
fn a_bad_file_costs_only_its_own_skill() {
    let bomb: String = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    let project = Project::new()
        .with(SKILL, "fine")
        .with("project/.claude/skills/bomb/SKILL.md", format!("---\na0: &a0 x\n{bomb}---\n"))
        .with("project/.claude/skills/huge/SKILL.md", "x".repeat(5 << 20))
        .with("project/.claude/skills/folder/SKILL.md/x", "")
        .link("project/.claude/commands/loop", "project/.claude/commands");
    assert!(project.session().skill_listing().unwrap().ends_with("- s: fine"));
    assert_eq!(project.open().inventory().skills.iter().filter(|skill| skill.state == State::Invalid).count(), 2);
    assert!(project.diagnostics().len() >= 2);
}

#[test]
fn a_fault_in_a_skills_hooks_has_its_line() {
    let project =
        Project::new().with(SKILL, "---\nname: s\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n---\n");
    assert_eq!(project.diagnostics(), ["6: Stop[0].hooks[0]: a handler needs \"command\", as text"]);
}

#[test]
fn over_budget_every_name_stays() {
    let project = Project::new();
    (0..200)
        .for_each(|index| project.write(&format!("project/.claude/skills/s{index:03}/SKILL.md"), "word ".repeat(19)));
    let listing = project.session().skill_listing().unwrap();
    assert!(
        listing.lines().count() == 200
            && listing.len() <= 8000
            && listing.starts_with("- s000: word")
            && listing.ends_with("\n- s199")
    );
}

#[test]
fn arguments_stay_text_in_every_quoting_context() {
    let argument = "a' \"b\" $(touch x) `touch x`; touch x #\\";
    for command in ["printf %s \"$ARGUMENTS\"", "printf %s '$ARGUMENTS'", "printf %s \"$(printf %s \"$ARGUMENTS\")\""] {
        let project = Project::new().with(SKILL, format!("---\nallowed-tools: Bash\n---\n!`{command}`"));
        assert_eq!(render(&project, argument).unwrap(), argument);
    }
    let escaped = Project::new().with(SKILL, "---\nallowed-tools: Bash\n---\n!`printf %s \"\\$($ARGUMENTS)\"`");
    assert_eq!(render(&escaped, argument).unwrap(), format!("$({argument})"));
    for script in [
        "cat <<E\n$ARGUMENTS\nE",
        "echo `echo $ARGUMENTS`",
        "# $ARGUMENTS",
        "echo $(( $ARGUMENTS ))",
        "echo ${a:-$ARGUMENTS}",
    ] {
        let project = Project::new().with(SKILL, format!("---\nallowed-tools: Bash\n---\n```!\n{script}\n```"));
        assert_eq!(render(&project, argument).unwrap_err().kind, ErrorKind::Refused, "{script}");
    }
}

#[test]
fn a_code_span_that_ends_in_a_bang_starts_no_shell() {
    let body = "Say `go !` or `stop` for $0";
    assert_eq!(render(&Project::new().with(SKILL, body), "#12").unwrap(), body.replace("$0", "#12"));
}

#[test]
fn inline_shell_is_checked_whole_before_any_of_it_runs() {
    let project = Project::new().with(SKILL, "---\nallowed-tools: Bash(touch *)\n---\n!`touch x` !`make`");
    assert!(render(&project, "").is_err() && !project.path("project/x").exists());
}

#[test]
fn a_hook_can_refuse_an_inline_command_or_a_typed_skill() {
    let project =
        Project::new().with(SKILL, "!`echo hi`").with(PROJECT, hook("PreSkillShellCommand", "echo no >&2; exit 2"));
    assert_eq!(render(&project, "").unwrap(), "[not run: blocked by hook: no]");
    project.write(PROJECT, hook("UserPromptExpansion", "exit 2"));
    assert_eq!(render(&project, "").unwrap_err().kind, ErrorKind::Refused);
}

#[test]
fn a_skill_in_a_folder_with_a_space_can_run_its_own_script() {
    let skill =
        "---\nname: s\nallowed-tools: Bash(sh ${CLAUDE_SKILL_DIR}/run.sh *)\n---\n!`sh ${CLAUDE_SKILL_DIR}/run.sh`";
    let project = Project::new()
        .with("project/.claude/skills/my skill/SKILL.md", skill)
        .with("project/.claude/skills/my skill/run.sh", "echo ran");
    assert_eq!(render(&project, "").unwrap(), "ran");
}

#[test]
fn grants_end_with_the_next_prompt_and_hooks_stay() {
    let skill = "---\nallowed-tools: Bash(make)\nhooks: {PreToolUse: [{matcher: Read, hooks: [{type: command, command: exit 2}]}]}\n---\n";
    let project = Project::new().with(SKILL, skill);
    let session = project.session();
    assert_eq!(session.invoke_skill("s", "", Invoker::Model).wait().unwrap_err().kind, ErrorKind::Refused);
    assert_eq!(session.invoke_skill("/s", "", Invoker::User).wait().unwrap().grants, ["Bash(make)"]);
    session.expect(Allow, &["make"]);
    session.fire(Event::UserPromptSubmit, json!({"prompt": "next"}));
    assert_eq!([session.bash("make").behavior, session.file("Read", "x")], [Ask, Deny]);
}

#[test]
fn a_once_hook_runs_until_it_succeeds_and_an_invocation_rearms_it() {
    let project = Project::new()
        .with(SKILL, "---\nhooks: {Stop: [{hooks: [{type: command, command: echo >> $ROOT/ran, once: true}]}]}\n---\n");
    let session = project.session();
    for runs in 1..=2 {
        session.invoke_skill("s", "", Invoker::User).wait().unwrap();
        (0..3).for_each(|_| drop(session.fire(Event::Stop, json!({}))));
        assert_eq!(project.read("ran").len(), runs);
    }
}

#[test]
fn the_skill_tool_is_offered_and_run_unless_it_is_denied() {
    let project = Project::new().with(SKILL, "Hello $0");
    assert_eq!(project.session().tools().wait().unwrap()[0].name, "Skill");
    assert!(text(&project.session().run("Skill", json!({"skill": "s", "args": "you"}))).ends_with("Hello you"));
    project.write(PROJECT, json!({"permissions": {"deny": ["Skill(s)"]}}));
    assert!(
        project.session().tools().wait().unwrap().is_empty()
            && project.session().run("Skill", json!({"skill": "s"})).error
    );
}

#[test]
fn a_skill_whose_restrictions_cannot_be_read_makes_calls_ask() {
    for skill in ["---\ndisallowed-tools: Bash\nnot yaml\n---\n", "\n---\nhooks:\n  PreToolUse: []\n---\n"] {
        let project = Project::new().with(SKILL, skill).with(PROJECT, hook("UserPromptExpansion", "exit 1"));
        let session = project.session();
        session.expect(Allow, &["ls"]);
        assert_eq!(session.invoke_skill("s", "", Invoker::User).wait().unwrap().failures.len(), 1);
        session.expect(Ask, &["ls"]);
    }
}
