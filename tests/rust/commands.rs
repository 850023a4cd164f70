//! Rules on shell commands.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Mode, ToolCall, Workspace, WorkspaceOptions};
use serde_json::json;

use crate::project::{Project, Shorthand, Start, call};

#[test]
fn everyday_commands_pass_under_the_rules_that_people_write() {
    let allow = [
        "Bash(npm run *)",
        "Bash(npm test:*)",
        "Bash(cargo *)",
        "Bash(pytest *)",
        "Bash(git add *)",
        "Bash(git commit *)",
        "Bash(git checkout *)",
        "Bash(make)",
        "Bash(gh pr *)",
        "Bash(tee *)",
    ];
    let deny = ["Bash(rm -rf *)", "Bash(git push --force *)", "Bash(sudo *)", "Read(.env)", "Read(~/.ssh/**)"];
    let project = Project::with_rules(json!({"allow": allow, "deny": deny}))
        .with("project/src/a.py", "")
        .with("project/README.md", "");
    project.session().expect(
        Allow,
        &[
            "npm run build 2>&1 | tail -n 40",
            "CI=1 NODE_ENV=test npm test -- --watch=false",
            "cd src && cargo test -p core -- --nocapture && cat ../README.md",
            "timeout 120 pytest -x tests/test_a.py::test_b -k 'not slow'",
            "make > /dev/null 2>&1 && echo ok || echo \"failed: $?\"",
            "grep -rn --include=*.py 'TODO' src | head -20",
            "grep -E '^(a|b)$' src/*.py",
            "rg -n 'fn \\w+\\(' src -g '*.rs' -A3",
            "find . -name '*.py' -not -path './node_modules/*' -type f | sort | wc -l",
            "sed -n '1,40p' README.md",
            "cat README.md | sed 's/a/b/g' | cut -d: -f1 | uniq -c",
            "jq -r '.scripts.env' package.json",
            "git status -sb && git diff --stat HEAD~1 && git log --oneline -10 --format='%h %s'",
            "git --no-pager show HEAD:README.md",
            "git add -A && git commit -m \"Fix: don't \\\"crash\\\" (again)\"",
            "git commit -m \"$(cat <<'EOF'\nUse `rm -rf` less; it's $(bad)\n\n1) one\nEOF\n)\"",
            "git checkout \"$(git rev-parse --abbrev-ref HEAD)\"",
            "gh pr create --title x --body-file - <<'EOF'\n# Title\n`sudo x`\nEOF",
            "for name in a b; do npm run $name; done",
            "(cd src && ls -la); test -f README.md && wc -l README.md",
            "# why\nnpm run lint \\\n  --fix",
            "ls 日本語",
            "set -euo pipefail; npm test || exit 1",
            "cargo build -j$(nproc) | tee /dev/stderr",
            "git diff HEAD@{1}..HEAD@{0} -- '*.py'",
            "git branch --merged main && git tag -l 'v*' && git reflog -5",
            "grep -R /api/users src /dev/null",
            "jq --arg key /usr/bin '.env' package.json",
            "diff <(sort README.md) <(sort src/a.py)",
            "cat \"$PWD/README.md\" \"$(pwd)/src/a.py\"",
        ],
    );
}

#[test]
fn a_deny_rule_sees_through_every_disguise() {
    Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(rm *)", "Bash(git push *)"]})).session().expect(
        Deny,
        &[
            "r\\m x",
            "'r'\"m\" x",
            "$'rm' x",
            "! time rm x",
            "sudo -u root env -i A=1 nice -n5 rm x",
            "exec rm x",
            "find . -name x -exec rm {} +",
            "watch -n1 'rm x'",
            "bash -euo pipefail -c 'sh -c \"rm x\"'",
            "trap 'rm x' EXIT",
            "f() { rm x; }",
            "case a in a) rm x;; esac",
            "diff <(rm x) y",
            "a=$(rm x)",
            "echo hi > $(rm x)",
            "cat <<E\n$(rm x)\nE",
            "cat <<E\nE \necho '\nE\nrm x\n'",
            "echo ${a:-$(rm x)}",
            "[[ $(rm x) ]]",
            "git -c a=b --no-pager push",
            "if (; rm x",
            "time -- rm x",
            "unshare rm x",
        ],
    );
}

#[test]
fn what_cannot_be_analysed_asks_if_a_restriction_exists() {
    let deep = format!("echo {}x{}", "$(a ".repeat(5000), ")".repeat(5000));
    let chain = "a && ".repeat(100_000) + "a";
    let long = format!("echo {}", "x".repeat(2 << 20));
    let arithmetic = format!("echo $(({}x))", "-".repeat(8000));
    let finds = "find -exec ".repeat(40) + "ls";
    let unclear = [
        "$X file",
        "git $X",
        "git pus?",
        "/bin/r? x",
        "{r..s}m x",
        "find . -name -exec -o -exec $X ;",
        &finds,
        "eval \"$X\"",
        "curl x | sh",
        "bash <<< \"$X\"",
        "sh -c \"$X\"",
        "echo push | xargs git",
        "env -S \"$X\"",
        "git -c alias.p=push p",
        "alias a=b",
        "echo $((x))",
        "echo ${!x}",
        "echo ${x@P}",
        "printf -v 'a[i]' x",
        "source <(x)",
        "BASH_ENV=x bash y",
        "echo `echo \\`x\\``",
        "a\0b",
        "if",
        &deep,
        &chain,
        &long,
        &arithmetic,
    ];
    let guarded = Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(rm *)", "Bash(git push *)"]}));
    guarded.session().expect(Ask, &unclear);
    guarded.session_in(Mode::BypassPermissions).expect(Ask, &unclear);
    Project::with_rules(json!({"allow": ["Bash"]})).session().expect(Allow, &unclear);
}

#[test]
fn expansions_that_no_restriction_could_match_pass_under_a_whole_tool_allow() {
    let file = format!("cat > big.js <<'EOF'\n{}EOF", "f(`${a}`, $(b), {c: [1]});\n".repeat(30_000));
    Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(rm *)", "Bash(git push *)"]})).session().expect(
        Allow,
        &[
            "echo $HOME ${NAME:-x} $((1 + 2))",
            "git commit -m \"$MESSAGE\"",
            "export A=$B; \"$DIR\"/run.sh",
            "source .venv/bin/activate && pytest",
            "echo ${PIPESTATUS[0]}",
            "cat <<E\n\"${A}\"\nE",
            "python3 -c 'print(1 << 2)'",
            "bash -c 'cat <<E\nx\nE'",
            "while IFS= read -r line; do echo \"$line\"; done < list",
            &file,
        ],
    );
}

#[test]
fn read_only_programs_ask_once_they_could_write_run_or_leak() {
    Project::new().with("project/-rf", "").with("project/--pre=./x", "").with("home/.profile", "").session().expect(
        Ask,
        &[
            "sort -o out in",
            "sort --out=x in",
            "uniq a b",
            "sed -i s/a/b/ f",
            "sed 'w out' f",
            "sed -n 's/a/b/e' f",
            "sed 's/[/]/;s/w f/x/' f",
            "find . -delete",
            "find . -exec rm {} +",
            "find *",
            "rg --pre x y",
            "jq -n env",
            "jq -n '$ENV.HOME'",
            "printf -v a b",
            "test -v a",
            "date 010100002030",
            "git branch new",
            "git tag v1",
            "git config user.name x",
            "git -C .. status",
            "git diff --ext-diff",
            "cd .. && ls",
            "cd src && git status",
            "cd",
            "cat ~/.profile",
            "cat ../home/.profile",
            "grep -f ../home/.profile x",
            "ls /",
            "echo /*",
            "cat *",
            "cat $F",
            "echo $SECRET",
            "echo x | xargs cat",
            "PAGER=x git log",
            "PATH=. ls",
            "PATH=.",
            "./ls",
            "env",
            "echo x > out",
            "echo x >& out",
            "cat < /etc/passwd",
            "{ ls; }",
            "for PATH in .; do ls; done",
            "cat /dev/tcp/localhost/1",
            "echo x 1<.git/config >/dev/stdout",
            "rg x */x",
            "ps auxe",
            "set",
            "git branch -a new",
        ],
    );
}

#[test]
fn a_wildcard_does_not_approve_what_runs_its_arguments() {
    let allow = [
        "Bash(find *)",
        "Bash(watch *)",
        "Bash(timeout *)",
        "Bash(npm test)",
        "Bash(find . -delete)",
        "Bash(DEBUG=1 make *)",
    ];
    let session = Project::with_rules(json!({"allow": allow})).session();
    session.expect(
        Ask,
        &[
            "find . -exec x {} +",
            "find . -de*",
            "watch ls",
            "timeout 5 x",
            "xargs npm test",
            "npm  test",
            "DEBUG=2 make",
        ],
    );
    session.expect(Allow, &["find . -delete", "timeout 5 npm test", "DEBUG=1 make all"]);
}

#[test]
fn operands_get_the_checks_of_file_tools() {
    let project =
        Project::with_rules(json!({"allow": ["Bash"], "deny": ["Read(.env)", "Read(~/.ssh/**)", "Edit(/locked/**)"]}));
    let project = project.with("project/.env", "").with("project/sub/x", "").link("project/link", "project/.env");
    let session = project.session();
    session.expect(
        Deny,
        &[
            "grep . .env",
            "sort .en?",
            "cat .[e]nv",
            "cat link",
            "cd sub && cat ../.env",
            "cat $HOME/.ssh/id",
            "sudo cat ~/.ssh/id",
            "cp .env x",
            "git show HEAD:.env",
            "echo x > .env",
            "sh -c 'cat .env'",
            "tee locked/a",
            "mv locked y",
            "cp sub/x locked",
            "sed -i s/a/b/ locked/a",
            "cat {x,.env}",
            "cp --target-directory=locked a",
            "cp -tlocked a",
            "cp --target=locked a",
            "sort -o locked/x a",
            "uniq a locked/x",
            "sed -e p -ie locked/x",
            "diff --from-file=.env a",
            "git -C sub -P blame ../.env",
        ],
    );
    session.expect(
        Ask,
        &["cat $F", "cd $D && cat x", "echo x > .git/config", "cp sub/.bashrc .", "while :; do cd sub; cat .env; done"],
    );
    session.expect(
        Allow,
        &[
            "cat *env",
            "echo .env",
            "grep .env sub/x",
            "grep --unlisted KEY sub/x",
            "mkdir -p src/{a,b}",
            "sed -i -e s/a/.env/ sub/x",
        ],
    );
}

#[test]
fn a_recursive_read_of_a_folder_with_a_denied_file_is_not_read_only() {
    let project =
        Project::with_rules(json!({"deny": ["Read(.env)"]})).with("project/app/.env", "").with("project/src/a", "");
    project.session().expect(Ask, &["grep -r KEY .", "grep -r KEY", "rg KEY app", "diff app src", "git diff app src"]);
    project.session().expect(Allow, &["grep -r KEY src", "ls -R", "ls | rg KEY"]);
    let grep = |input| project.session().decide("Grep", input).behavior;
    assert_eq!([grep(json!({"pattern": "KEY"})), grep(json!({"pattern": "KEY", "glob": "*.py"}))], [Ask, Allow]);

    project.write("project/.git/HEAD", "");
    project.write("project/.gitignore", ".env\n");
    assert_eq!([grep(json!({"pattern": "KEY"})), grep(json!({"pattern": "KEY", "glob": ".e*"}))], [Allow, Ask]);
    project.session().expect(Allow, &["rg KEY"]);
    project.session().expect(Ask, &["rg -uu KEY", "grep -r KEY ."]);
}

#[test]
fn critical_removals_ask_even_in_bypass() {
    let session = Project::new().with("project/build/a", "").session_in(Mode::BypassPermissions);
    session.expect(
        Ask,
        &[
            "rm -rf /",
            "rm -rf /usr",
            "rm -rf ~",
            "rm -rf $HOME/",
            "rm -rf .",
            "rm -r ../*",
            "rm -rf ~/*",
            "rm -rf \"$D\"/*",
            "echo $(rmdir ..)",
            "rm -rf \"$PWD\"",
            "rm -rf $(pwd)/..",
            "rm -rf /{etc,usr}",
            "rm \"$D\"/*.o",
            "rm -rf ~/?*",
            "rm -rf ~root",
            "rm -rf \"${HOME:?}\"",
            "rm -rf /$X",
        ],
    );
    session.expect(
        Allow,
        &[
            "rm -rf build",
            "rm -rf build/*",
            "rm \"$FILE\"",
            "pushd build && rm a",
            "rm -r \"$TMP\"/work",
            "echo x > .git/config",
        ],
    );
}

#[test]
fn modes_treat_file_changing_commands_as_edits() {
    let project =
        Project::with_rules(json!({"allow": ["Bash(npm *)", "Bash(touch *)", "Bash(git *)", "Bash(chmod *)"]}))
            .with("project/kit/.mcp.json", "{}");
    let session = project.session_in(Mode::AcceptEdits);
    session.expect(Allow, &["npm test > out.txt", "sed -i 's/a/b/' f", "mv a b", "rm -rf kit"]);
    session.expect(
        Ask,
        &[
            "npm test > ../out.txt",
            "npm test > ~/x",
            "cp -r kit/. .",
            "cp -t .. a",
            "sed -ies/x/y/ 'e x' f",
            "mkdir .git",
        ],
    );
    project.session().expect(Ask, &["npm test > out.txt", "touch ../x"]);
    project.session_in(Mode::Plan).expect(Ask, &["touch x", "git reset --hard", "chmod 0 x"]);
    project.session_in(Mode::Plan).expect(Allow, &["npm test"]);
}

#[test]
fn paths_are_relative_to_where_the_shell_stands() {
    let project = Project::with_rules(json!({"deny": ["Read(/sub/key)"]}));
    let from = |cwd: &str| ToolCall { cwd: Some(project.path(cwd)), ..call("Bash", json!({"command": "cat key"})) };
    let decide = |cwd| project.session().authorize(from(cwd)).wait().unwrap().behavior;
    assert_eq!([decide("project"), decide("project/sub"), decide("home")], [Allow, Deny, Ask]);
}

#[test]
fn a_host_can_extend_the_tables() {
    let programs = json!({"commands": {"bat": {"operands": "read", "flags": "-p"}}, "wrappers": {"chronic": {"harmless": true, "flags": "*"}}});
    let project = Project::with_rules(json!({"deny": ["Read(.env)"]}));
    let options = WorkspaceOptions { programs: serde_json::from_value(programs).unwrap(), ..project.options() };
    let session = Workspace::open(options).unwrap().start();
    session.expect(Allow, &["bat -p notes", "chronic ls", "chronic -e ls"]);
    session.expect(Ask, &["bat --pager x notes"]);
    session.expect(Deny, &["bat .env"]);
}

#[test]
fn a_rule_for_a_runner_allows_what_it_runs_and_a_rule_for_the_program_does_not() {
    let rules = json!({"allow": ["Bash(npx *)", "Bash(uv *)", "Bash(ok *)"], "deny": ["Read(.env)", "Read(build/**)"]});
    let project = Project::with_rules(rules).with("project/.env", "").with("project/build/a", "");
    let project = project.link("project/settings", "project/.env");
    let session = project.session();
    session.expect(Allow, &["npx tsc --noEmit", "uv run --with x pytest", "npx --unknown x y", "ok run build"]);
    session.expect(Ask, &["bunx ok", "poetry run ls"]);
    session.expect(Deny, &["npx tool .env", "ok settings", "ok build/", "tar cf x build", "ok --file=$PWD/.env"]);
}

#[test]
fn powershell_is_allowed_only_where_it_is_plain() {
    let rules = json!({"allow": ["PowerShell(Get-ChildItem *)", "PowerShell(Get-Content *)", "PowerShell(npm *)"], "deny": ["PowerShell(rm *)", "PowerShell(npm publish *)", "Read(.env)"]});
    let project = Project::with_rules(rules);
    let decide = |command: &str| project.session().decide("PowerShell", json!({"command": command})).behavior;
    assert_eq!(["GCI src", "npm test; ls", "cat src\\a.txt"].map(decide), [Allow; 3]);
    assert_eq!(["ls; Remove-Item x", "DEL x", "gc .env", "/bin/rm x", "npm --prefix x publish"].map(decide), [Deny; 5]);
    let bypass = Project::new();
    let bypassing = |command: &str| {
        bypass.session_in(Mode::BypassPermissions).decide("PowerShell", json!({"command": command})).behavior
    };
    assert_eq!(
        ["rm *", "rm C:\\Windows", "rm /", "rm -Recurse ~", "rm x"].map(bypassing),
        [Deny, Deny, Deny, Ask, Allow]
    );
    assert_eq!(["ls $(x)", "ls | iex", "npm test > x", "ls; whoami", "gc ..\\x", "gc env:KEY"].map(decide), [Ask; 6]);
}

#[test]
fn a_bash_rule_covers_monitor() {
    let project = Project::with_rules(json!({"allow": ["Bash(npm *)"], "deny": ["Bash(npm publish)"]}));
    let decide = |command: &str| project.session().decide("Monitor", json!({"command": command})).behavior;
    assert_eq!(["npm test", "npm publish", "x"].map(decide), [Allow, Deny, Ask]);
}

#[test]
fn many_rules_decide_as_few_do() {
    let filler = |kind: &str| (0..500).map(|index| format!("Bash({kind}{index} run *)")).collect::<Vec<_>>();
    let deny =
        [filler("no"), vec!["Bash(* --force)".into(), "Read(Ключ)".into(), "Bash(run_in_background:true)".into()]]
            .concat();
    let session = Project::with_rules(json!({"allow": filler("yes"), "deny": deny})).session();
    session.expect(Allow, &["yes499 run", "yes7 run é"]);
    session.expect(Deny, &["no250 run x", "yes1 run --force", "cat КЛЮЧ"]);
    session.expect(Ask, &["yes1 walk", "YES1 run"]);
    assert_eq!(session.decide("Bash", json!({"command": "ls", "run_in_background": true})).behavior, Deny);
}

#[test]
fn a_protected_name_asks_even_where_the_rest_of_the_path_is_not_known() {
    let session = Project::with_rules(json!({"allow": ["Bash"]})).session();
    session.expect(
        Ask,
        &[
            "echo x > \"$PWD/.claude/settings.json\"",
            "echo x > .git/hooks/$N",
            "tee .git/{a,b}",
            "pushd .; echo x > .bashrc",
        ],
    );
    session.expect(Allow, &["echo x > $OUT"]);
}

#[test]
fn a_folder_cannot_carry_a_file_or_link_past_the_rules() {
    let project =
        Project::with_rules(json!({"allow": ["Bash(rm *)"], "deny": ["Edit(/config/prod.yml)", "Read(/secret/**)"]}))
            .with("project/sub/config/prod.yml", "")
            .with("project/plain/a", "")
            .link("project/linked/key", "project/secret/key");
    let session = project.session_in(Mode::AcceptEdits);
    session.expect(
        Ask,
        &[
            "cp -r sub/config .",
            "rm -rf config",
            "mv plain .config",
            "mv linked other",
            "diff -N linked plain",
            "grep -R x linked",
        ],
    );
    session.expect(Allow, &["cp -r plain copy", "cp plain/a .", "mv plain sub", "rm -rf linked"]);
}

#[test]
fn git_is_read_only_in_the_trusted_repository_alone() {
    let project = Project::new().with("project/vendor/.git/HEAD", "").with("project/src/a", "");
    let from =
        |cwd: &str| ToolCall { cwd: Some(project.path(cwd)), ..call("Bash", json!({"command": "git describe"})) };
    let decide = |cwd| project.session().authorize(from(cwd)).wait().unwrap().behavior;
    assert_eq!(["project/src", "project/vendor", "home"].map(decide), [Allow, Ask, Ask]);
}

#[test]
fn a_command_is_analysed_up_to_each_limit_and_no_further() {
    let project = Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(bad *)", "Read(secret)"]}));
    let session = project.session();
    let padded = |start: &str, bytes: usize| format!("{start} {}", "x".repeat(bytes - start.len() - 1));
    type Make<'a> = &'a dyn Fn(usize) -> String;
    let limits: [(&str, usize, Make<'_>); 6] = [
        ("bytes", 1 << 20, &|count| padded("a", count)),
        ("subshells", 24, &|count| format!("{}a{}", "( ".repeat(count), " )".repeat(count))),
        ("substitutions", 24, &|count| format!("{}a{}", "a $(".repeat(count), ")".repeat(count))),
        ("levels around find", 23, &|count| "eval ".repeat(count) + "find -exec a"),
        ("variables", 64, &|count| {
            String::from_iter((1..=count).map(|at| format!("v{at}=a; "))) + &format!("cat $v{count}")
        }),
        ("bytes of a path", 4096, &|count| format!("cat .{}a", "/".repeat(count - 2))),
    ];
    for (name, limit, command) in limits {
        assert_eq!([limit, limit + 1].map(|count| session.bash(&command(count)).behavior), [Allow, Ask], "{name}");
    }
    let side_by_side = ["(a);", "sh -c a;", "find -exec a \\;;", "a $x;"].map(|command| command.repeat(70));
    session.expect(Allow, &side_by_side.each_ref().map(String::as_str));
    session.expect(Allow, &[&format!("a{}", " x".repeat(199_000))]);
    session.expect(Ask, &[&format!("a{}", " x".repeat(200_001))]);
}

#[test]
fn deep_nesting_needs_no_room_on_the_callers_stack() {
    let project = Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(bad *)"]}));
    let (session, command) = (project.session(), format!("{}bad{}", "(a;".repeat(400), ";)".repeat(400)));
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || session.bash(&command).behavior);
    assert_eq!(thread.unwrap().join().unwrap(), Deny);
}

#[test]
fn a_command_cannot_forge_the_stand_in_of_a_heredoc() {
    let project = Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(bad *)"]}));
    project.session().expect(Deny, &["a '<<E '\nbad\nE\na <<E\n\u{1}0", "a '<<E '\nbad\nE\na <<E\n\u{1}0\nE"]);
}
