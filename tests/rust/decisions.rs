//! The tables in `tests/tables`. Each row starts with its result, and a failure prints the rows as they came out.

use agentcore::{Behavior, CallbackOptions, Decision, HostFunction, Mode, Session, SessionOptions};
use serde_json::{Value, json};

use crate::project::{MANAGED, PROJECT, Project, Shorthand, USER};

/// `result` takes what follows the first tab of a row, and must give what comes before it.
fn check(table: &str, mut result: impl FnMut(&str) -> String) {
    let rows = table.lines().filter(|row| !row.is_empty() && !row.starts_with('#'));
    let wrong: Vec<_> = rows
        .map(|row| row.split_once('\t').unwrap())
        .filter_map(|(expected, input)| Some(result(input)).filter(|got| got != expected).map(|got| got + "\t" + input))
        .collect();
    assert!(wrong.is_empty(), "\n{}\n", wrong.join("\n"));
}

fn sign(decision: &Decision) -> char {
    match decision.behavior {
        Behavior::Allow => '+',
        Behavior::Ask => '?',
        Behavior::Defer | Behavior::Deny => '-',
    }
}

fn suggested(project: &Project, decision: &Decision) -> String {
    let words = decision.suggestions.iter().flat_map(|update| {
        let rules = update.rules.iter().flatten().map(ToString::to_string);
        rules.chain(update.mode.map(|mode| mode.to_string())).chain(update.directories.clone().unwrap_or_default())
    });
    words.map(|word| format!(" {word}").replace(&project.expand("$ROOT"), "$ROOT")).collect()
}

fn files() -> Project {
    let files =
        ["a", "secret", "sub/a", "sub/b.txt", "vault/secret", "locked/a", "dash/-x", "kit/.mcp.json", "../home/a"];
    let project = files.iter().fold(Project::new(), |project, name| project.with(&format!("project/{name}"), ""));
    project.link("project/out", "home/a").link("project/links/out", "home/a").link("project/alias", "project/sub")
}

fn session(project: &Project, permissions: Value, mode: Mode) -> Session {
    let settings = serde_json::from_value(json!({"permissions": permissions})).ok();
    let workspace = project.open_with(|options| options.settings = settings);
    workspace.session(SessionOptions { mode: Some(mode), ..Default::default() }).unwrap()
}

fn shell_table(tool: &str, table: &str) {
    let project = files();
    let rules = |texts: &[&str]| texts.iter().map(|text| format!("{tool}({text})")).collect::<Vec<_>>();
    let commands = rules(&["bad *", "git push *", "ok exactly this", "* | evil"]);
    let some = rules(&["ok *", "exact x", "find *", "env ok *", "V=1 tool *", "nice -n 1 tool *", "sh -c *", "sudo *"]);
    let sessions = [
        (json!({}), Mode::Default),
        (json!({"allow": some}), Mode::Default),
        (json!({"allow": [tool], "deny": commands[..3]}), Mode::Default),
        (json!({"allow": [tool], "deny": ["Read(secret)", "Edit(/locked/**)"]}), Mode::Default),
        (json!({"deny": ["Read(secret)", commands[3]]}), Mode::AcceptEdits),
        (json!({"allow": [tool]}), Mode::Plan),
        (json!({"allow": [tool], "blockReadsOutsideWorkingDirectories": true}), Mode::Default),
        (json!({"additionalDirectories": [project.path("managed/added")]}), Mode::BypassPermissions),
    ]
    .map(|(permissions, mode)| session(&project, permissions, mode));
    check(table, |row| {
        let decide =
            |session: &Session| session.decide(tool, json!({"command": row.replace('⏎', "\n").replace('⇥', "\t")}));
        sessions.iter().map(|session| sign(&decide(session))).collect()
    });
}

#[test]
fn bash_syntax() {
    shell_table("Bash", include_str!("../tables/bash-syntax.txt"));
}

#[test]
fn bash_programs() {
    shell_table("Bash", include_str!("../tables/bash-programs.txt"));
}

#[test]
fn bash_manuals() {
    shell_table("Bash", include_str!("../tables/bash-manuals.txt"));
}

#[test]
fn suggestions() {
    let outside = ["other/a", "beside", "home/notes/a", "home/.ssh/config"];
    let project = outside.iter().fold(files(), |project, name| project.with(name, ""));
    let session = session(&project, json!({}), Mode::Default);
    check(include_str!("../tables/suggestions.txt"), |row| {
        let words = suggested(&project, &session.bash(&row.replace('⏎', "\n")));
        words.strip_prefix(' ').unwrap_or("none").replace('\n', "⏎")
    });
}

#[test]
fn powershell() {
    shell_table("PowerShell", include_str!("../tables/powershell.txt"));
}

#[test]
fn rules() {
    let project = files();
    check(include_str!("../tables/rules.txt"), |row| {
        let row = project.expand(row);
        let [rules, tool, input] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let (rules, input): (Vec<_>, Value) = (rules.split(" ; ").collect(), serde_json::from_str(input).unwrap());
        let decisions = [
            (json!({"allow": rules}), Mode::Default),
            (json!({"allow": rules}), Mode::Auto),
            (json!({"ask": rules}), Mode::BypassPermissions),
            (json!({"deny": rules}), Mode::BypassPermissions),
        ]
        .map(|(permissions, mode)| {
            let session = session(&project, permissions, mode);
            session
                .serving(agentcore::Service::Classify, HostFunction::new(|_| Ok(Value::Null)))
                .decide(tool, input.clone())
        });
        String::from_iter(decisions.iter().map(sign)) + &suggested(&project, &decisions[0])
    });
}

/// A command that prints `out` and `err`, and exits with `exit`. Its other keys are the handler's own.
fn handler(project: &Project, mut row: Value) -> Value {
    let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let [name, out, err, exit] = [("name", "h"), ("out", ""), ("err", ""), ("exit", "0")]
        .map(|(key, default)| row.as_object_mut().unwrap().remove(key).as_ref().map_or(default.into(), spell));
    project.write(&format!("project/{name}"), format!("printf %s '{out}'; printf %s \"{err}\" >&2; exit {exit}"));
    (row["type"], row["command"]) = ("command".into(), format!("sh {name}").into());
    json!({"matcher": row.as_object_mut().unwrap().remove("matcher"), "hooks": [row]})
}

#[test]
fn hooks() {
    check(include_str!("../tables/hooks.txt"), |row| {
        let (project, row) = (Project::new(), serde_json::from_str::<Value>(row).unwrap());
        let (event, list) =
            (row["event"].as_str().unwrap_or("PreToolUse"), |key| row[key].as_array().cloned().unwrap_or_default());
        for (key, file) in [("user", USER), ("project", PROJECT), ("policy", MANAGED)] {
            let groups: Value = list(key).into_iter().map(|own| handler(&project, own)).collect();
            project.write(file, json!({"hooks": {event: groups}}));
        }
        let trust = row["trust"].as_str().unwrap_or("trusted").parse().unwrap();
        let session =
            project.open_as(trust).session(serde_json::from_value(json!({"mode": row["mode"]})).unwrap()).unwrap();
        for answer in list("callbacks") {
            let function = HostFunction::new(move |_| Ok(answer.clone()));
            session.on(event.parse().unwrap(), function, &CallbackOptions::default()).unwrap();
        }
        let mut result = match row["fields"].is_object() {
            true => json!(session.fire(event.parse().unwrap(), row["fields"].clone())),
            false => json!(session.decide(
                row["tool"].as_str().unwrap_or("Bash"),
                json!({"command": row["command"].as_str().unwrap_or("make")})
            )),
        };
        result["failures"] = result["failures"].as_array().unwrap().iter().map(|own| own["message"].clone()).collect();
        let is_telling = |key: &String, value: &mut Value| {
            !["tool", "id", "cwd", "trace", "suggestions", "reasons"].contains(&&**key)
                && ![json!(null), json!(false), json!([]), json!({}), json!({"command": "make"})].contains(value)
        };
        result.as_object_mut().unwrap().retain(is_telling);
        result.to_string().replace(&project.expand("$ROOT"), "$ROOT")
    });
}

#[test]
fn a_denial_names_the_whole_command() {
    let reason = Project::with_rules(json!({"deny": ["Bash(bad *)"]})).session().bash("ls && bad x").reason.unwrap();
    assert!(reason.contains("with command ls && bad x has been denied"), "{reason}");
}

#[test]
fn an_allow_of_a_skill_covers_no_longer_name() {
    let text = "---\ndescription: d\nallowed-tools: Bash\n---\n";
    let project = ["a", "ab", "a/b"]
        .iter()
        .fold(Project::new(), |project, name| project.with(&format!("project/.claude/commands/{name}.md"), text));
    let signs = |rule: &str| {
        let session = session(&project, json!({"allow": [rule]}), Mode::Default);
        String::from_iter(["a", "ab", "a:b"].map(|skill| sign(&session.decide("Skill", json!({"skill": skill})))))
    };
    assert_eq!(["Skill(a)", "Skill(a *)", "Skill(a:*)"].map(signs), ["+??", "+??", "+?+"]);
}

#[test]
fn a_lost_rule_on_the_hosts_own_name_for_a_tool_makes_it_ask() {
    let project = Project::with_rules(json!({"deny": ["run_shell("]}));
    let workspace = project.open_with(|options| {
        options.tools = serde_json::from_value(json!({"run_shell": "Bash", "other_shell": "Bash"})).unwrap();
    });
    let session = workspace.session(SessionOptions::default()).unwrap();
    assert_eq!(
        ["run_shell", "other_shell"].map(|tool| sign(&session.decide(tool, json!({"command": "ls"})))),
        ['?', '+']
    );
}

#[test]
fn among_many_rules_on_tools_each_still_counts() {
    let deny: Vec<_> = (0..20).map(|number| format!("mcp__s__tool{number}")).chain(["Edit".into()]).collect();
    let session = session(&Project::new(), json!({"deny": deny}), Mode::BypassPermissions);
    let signs =
        ["mcp__s__tool7", "Write", "mcp__s__other"].map(|tool| sign(&session.decide(tool, json!({"file_path": "a"}))));
    assert_eq!(signs, ['-', '-', '+']);
}

#[test]
fn only_a_deny_of_the_whole_tool_keeps_it_from_the_model() {
    let project = Project::new().with("project/.claude/commands/a.md", "Text");
    let offered = |permissions| session(&project, permissions, Mode::Default).tools().wait().unwrap().len();
    assert_eq!(
        [json!({"deny": ["Skill"]}), json!({"ask": ["Skill"]}), json!({"deny": ["Skill(b)"]})].map(offered),
        [0, 1, 1]
    );
}

#[test]
fn outside_reads_and_writes_are_blocked_apart() {
    let project = files();
    let signs = |key: &str| {
        let session = session(&project, json!({key: true}), Mode::BypassPermissions);
        ["Read", "Write"].map(|tool| sign(&session.decide(tool, json!({"file_path": "~/a"}))))
    };
    assert_eq!(signs("blockReadsOutsideWorkingDirectories"), ['-', '+']);
    assert_eq!(signs("blockWritesOutsideWorkingDirectories"), ['+', '-']);
}

#[test]
fn only_policys_own_allow_of_a_domain_skips_its_ask() {
    let decide = |managed: &str, user: &str| {
        let policy =
            json!({"permissions": {"webFetchAllowRulesSkipAsk": true, "ask": ["WebFetch"], "allow": [managed]}});
        let project = Project::new().with(MANAGED, policy).with(USER, json!({"permissions": {"allow": [user]}}));
        sign(&project.session().decide("WebFetch", json!({"url": "https://a.test"})))
    };
    let domain = "WebFetch(domain:a.test)";
    assert_eq!([decide(domain, "Read"), decide("Read", domain), decide("WebFetch", "Read")], ['+', '?', '?']);
}

#[test]
fn plain_text_from_a_tool_fails_only_a_hook_that_must_succeed() {
    let decide = |on_failure: Value, text: &'static str| {
        let handler = json!({"type": "mcp_tool", "server": "s", "tool": "t", "onFailure": on_failure});
        let project = Project::new().with(USER, crate::project::hook("PreToolUse", handler));
        let workspace = project.open_with(|options| {
            options.mcp_servers = serde_json::from_value(json!({"s": {"type": "sdk"}})).unwrap();
        });
        let tool = agentcore::ServedTool { name: "t".into(), ..Default::default() };
        workspace.serve_tools("s", vec![(tool, HostFunction::new(move |_| Ok(text.into())))]).unwrap();
        sign(&workspace.session(SessionOptions::default()).unwrap().bash("ls"))
    };
    assert_eq!(
        [decide("block".into(), "fine"), decide("block".into(), ""), decide(Value::Null, "fine")],
        ['-', '+', '+']
    );
}

#[test]
fn a_rule_on_a_whole_file_tool_keeps_commands_from_passing_unasked() {
    let project = files();
    let signs = |tool: &str| {
        let session = session(&project, json!({"ask": [tool]}), Mode::AcceptEdits);
        ["cat a", "touch a"].map(|command| sign(&session.bash(command)))
    };
    assert_eq!([signs("Read"), signs("Edit")], [['?', '+'], ['+', '?']]);
}

#[test]
fn accept_edits_does_not_cover_a_redirect_to_a_glob() {
    let project = files();
    let session = session(&project, json!({}), Mode::AcceptEdits);
    assert_eq!(
        ["echo >sub/a", "echo >sub/*", "cat <sub/a*"].map(|command| sign(&session.bash(command))),
        ['+', '?', '+']
    );
}

#[test]
fn blocking_outside_writes_keeps_tools_from_the_settings_too() {
    let project = files();
    let session = session(&project, json!({"blockWritesOutsideWorkingDirectories": true}), Mode::BypassPermissions);
    let paths = ["sub/.claude/settings.json", "sub/.claude/notes", "sub/settings.json"];
    assert_eq!(paths.map(|path| sign(&session.decide("Write", json!({"file_path": path})))), ['-', '+', '+']);
}

#[test]
fn a_servers_tool_is_denied_and_hidden_under_the_name_that_rules_use() {
    let project = Project::with_rules(json!({"deny": ["mcp__s__a_b"]}));
    let workspace = project.open_with(|options| {
        options.mcp_servers = serde_json::from_value(json!({"s": {"type": "sdk"}})).unwrap();
    });
    let served = |name: &str| {
        (agentcore::ServedTool { name: name.into(), ..Default::default() }, HostFunction::new(|_| Ok(Value::Null)))
    };
    workspace.serve_tools("s", vec![served("a.b"), served("a-b")]).unwrap();
    let tools = workspace.session(SessionOptions::default()).unwrap().tools().wait().unwrap();
    assert_eq!(Vec::from_iter(tools.iter().map(|tool| &*tool.name)), ["mcp__s__a-b"]);
}

#[test]
fn in_plan_mode_a_hook_can_allow_a_read_outside() {
    let project = files();
    let session = session(&project, json!({}), Mode::Plan);
    let allow = HostFunction::new(|_| Ok(agentcore::allow()));
    session.on(agentcore::Event::PreToolUse, allow, &CallbackOptions::default()).unwrap();
    assert_eq!(["Read", "Write"].map(|tool| sign(&session.decide(tool, json!({"file_path": "~/a"})))), ['+', '?']);
}

#[test]
fn a_decision_names_each_rule_once_and_says_what_is_wrong_with_a_path() {
    let project = files();
    let session = session(&project, json!({"allow": ["Bash(a)", "Bash(b)"]}), Mode::Default);
    let trace = session.bash("a; a; b").trace;
    assert_eq!(Vec::from_iter(trace.iter().map(|entry| &*entry.text)), ["Bash(a)", "Bash(b)"]);
    let is_outside = |command| session.bash(command).reason.unwrap().contains("outside the working directories");
    assert_eq!(["a >x", "a >../x"].map(is_outside), [false, true]);
}

#[test]
fn a_skill_that_brings_grants_suggests_its_own_name() {
    let project = Project::new().with("project/.claude/commands/a.md", "---\nallowed-tools: Bash\n---\nText");
    assert_eq!(suggested(&project, &project.session().decide("Skill", json!({"skill": "a"}))), " Skill(a)");
}

#[test]
fn among_many_hooks_each_hears_of_a_model_of_unknown_name() {
    let project = Project::new();
    let session = project.session();
    for number in 0..9 {
        let (deny, matcher) = (HostFunction::new(|_| Ok(agentcore::deny("no"))), format!("claude-a-{number}"));
        session.on(agentcore::Event::PreModelSwitch, deny, &CallbackOptions::matching(&matcher)).unwrap();
    }
    let is_blocked = |model| session.fire(agentcore::Event::PreModelSwitch, json!({"to_model": model})).blocked;
    assert_eq!(["other", "claude-a-8", "claude-b-1"].map(is_blocked), [true, true, false]);
}
