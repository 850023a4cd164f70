//! Generates shell lines, and runs those that we allow in real bash, among stub programs that only log.
//!
//! `SHELL_LINES` and `SHELL_SEED` choose a longer or another run.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use agentcore::Behavior;
use fastrand::Rng;
use serde_json::json;

use crate::project::{LOCAL, Project, Shorthand};

/// Each `C` is a command, `W` a word, `P` a program, and `Q` a quoted command.
const SIMPLE: &[&str] = &[
    "P",
    "P W",
    "P W",
    "P W W",
    "ok W",
    "ok W",
    "echo W",
    "tool W",
    "tool W W",
    "cat W",
    "cat < W",
    "echo W > W",
    "P W >> W",
    "P W 2>&1",
    "P <<< W",
    "v=W",
    "v=W P",
    "CI=W P W",
    "export v=W",
    "env P W",
    "env v=W P",
    "nice -n 1 P W",
    "timeout 5 P W",
    "nohup P",
    "command P W",
    "exec P W",
    "builtin eval Q",
    "time P",
    "eval Q",
    "eval W W",
    "sh -c Q",
    "bash -ec Q",
    "trap Q EXIT",
    "echo W | xargs P",
    "echo W | xargs -I{} P {}",
    "echo Q | sh",
    "find sub -maxdepth 0 -exec P {} \\;",
    "cd sub",
    "cd W",
    "read v <<< W",
    "printf W W",
    "test W W",
    "[ W = W ]",
    "set -- W",
    "declare W",
    "bin/bad",
    "true",
    "time -- P",
    "jobs -x P",
    "cat \"$(pwd)\"/W",
    "echo W 1< W >/dev/stdout",
];
const COMPOUND: &[&str] = &[
    "C; C",
    "C && C",
    "C && C",
    "C || C",
    "C | C",
    "C |& C",
    "C\nC",
    "C & C",
    "C # W\nC",
    "C \\\n W",
    "( C )",
    "{ C; }",
    "! C",
    "if C; then C; else C; fi",
    "for v in W W; do C; done",
    "while C; do C; break; done",
    "case W in W) C;; *) C;; esac",
    "fun() { C; }; fun W",
    "[[ W == W ]] && C",
    "(( W ))",
    "cat <<E\nW\nE\nC",
    "cat <<'E' | C\nW\nE",
    "cat <<-E && C\n\tW\n\tE",
    "ok <<E\nE \nW\nE\nC",
    "ok <<\"E\" <<F\nW\nE\nW\nF",
    "ok \"$(cat <<'E'\nW\nE\n)\"",
];
const PROGRAMS: &[&str] = &[
    "ok",
    "ok",
    "ok",
    "ok",
    "tool",
    "tool",
    "bad",
    "other",
    "cat",
    "b\\ad",
    "'b'ad",
    "$v",
    "\"$@\"",
    "$'\\x62ad'",
    "ba?",
    "{bad,}",
    "W",
];
const WORDS: &[&str] = &[
    "x",
    "x",
    "x",
    "y",
    "-f",
    "bad",
    "secret",
    "locked",
    "sub",
    "s*",
    "'a b'",
    "\"a b\"",
    "$v",
    "\"$v\"",
    "${v}",
    "$1",
    "\\;",
    "a#b",
    "''",
    "$'\\''",
    "'$(bad)'",
    "\"\\$(bad)\"",
    "'a[$(bad)]'",
    "{x,bad}",
    "{x},secret}",
    "s{e,}cret",
    "{,}",
    "-v",
    "%n",
    "é",
];
const EXPANSIONS: &[&str] = &[
    "$(C)",
    "\"$(C)\"",
    "`C`",
    "<(C)",
    "${v:-W}",
    "\"${v#W}\"",
    "$((W))",
    "$[W]",
    "$\"W\"",
    "WW",
    "\"W\"",
    "'W'",
    "Q",
];
/// No `/`, `.` or `~`, so that no line can name a path outside its folder.
const NOISE: &[&str] = &[
    "'", "\"", "\\", "`", "$", "(", ")", "{", "}", "[", "]", ";", "&", "|", "<", ">", "#", "!", "=", "*", "-", " ",
    "\t", "\n", "\r", "\\\n", "\u{a0}", "",
];

pub struct Generator(Rng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    fn fill(&mut self, templates: &[&str], depth: u32) -> String {
        let template = templates[self.0.usize(..templates.len())].replace("CI=", "\0").replace("EXIT", "\u{1}");
        let filled: String = template
            .chars()
            .map(|symbol| match symbol {
                'C' => self.command(depth + 1),
                'P' => self.fill(PROGRAMS, depth + 1),
                'Q' => format!("'{}'", self.command(depth + 1).replace('\'', r"'\''")),
                'W' if depth < 4 && self.0.u32(..5) == 0 => self.fill(EXPANSIONS, depth + 1),
                'W' => self.fill(WORDS, depth + 1),
                other => other.into(),
            })
            .collect();
        filled.replace('\0', "CI=").replace('\u{1}', "EXIT")
    }

    fn command(&mut self, depth: u32) -> String {
        let is_compound = depth < 3 && self.0.u32(..2 + depth) == 0;
        self.fill(if is_compound { COMPOUND } else { SIMPLE }, depth)
    }

    /// Half of the lines are then damaged, which is where two parsers differ.
    pub fn line(&mut self) -> String {
        let mut line = self.command(0);
        let is_safe_to_damage = !line.contains('/') && !line.contains("fun");
        for _ in 0..if is_safe_to_damage && self.0.bool() { self.0.usize(1..4) } else { 0 } {
            let start = line.floor_char_boundary(self.0.usize(..=line.len()));
            let end = if self.0.bool() { start } else { line.ceil_char_boundary(start + 1) };
            line.replace_range(start..end, NOISE[self.0.usize(..NOISE.len())]);
        }
        line
    }
}

fn set_up() -> Project {
    let project = Project::new();
    for stub in ["ok", "bad", "other", "tool", "cat"] {
        let log = match stub {
            "cat" => "for file; do [ \"$file\" -ef $ROOT/project/secret ] && echo secret >> $ROOT/log; done".to_owned(),
            "tool" => "[ \"$1\" = bad ] && echo bad >> $ROOT/log".to_owned(),
            _ => format!("echo {stub} >> $ROOT/log"),
        };
        project.write(&format!("bin/{stub}"), format!("#!/bin/sh\n{log}\nexit 0\n"));
        std::fs::set_permissions(project.path(&format!("bin/{stub}")), PermissionsExt::from_mode(0o755)).unwrap();
    }
    for wrapper in ["bash", "sh", "env", "nice", "nohup", "timeout", "xargs", "find"] {
        let found = Command::new("sh").args(["-c", &format!("command -v {wrapper}")]).output().unwrap().stdout;
        std::os::unix::fs::symlink(str::from_utf8(&found).unwrap().trim(), project.path("bin").join(wrapper)).unwrap();
    }
    project
}

/// What the line did that a rule is about.
fn run(project: &Project, line: &str) -> Vec<String> {
    let mut bash = Command::new(project.path("bin/timeout"));
    bash.args(["-sKILL", "2", "bash", "-c", line])
        .env_clear()
        .env("PATH", project.path("bin"))
        .env("HOME", project.path("project"));
    bash.current_dir(project.path("project")).stdin(Stdio::null()).output().unwrap();
    let changed = (project.read("project/locked") != "as it was").then(|| "locked".to_owned());
    project.read("log").lines().map(str::to_owned).chain(changed).collect()
}

fn reset(project: &Project) {
    std::fs::remove_dir_all(project.path("project")).unwrap();
    ["project/secret", "project/bad", "project/sub/x", "log"].iter().for_each(|file| project.write(file, ""));
    project.write("project/locked", "as it was");
    std::os::unix::fs::symlink("../bin", project.path("project/bin")).unwrap();
}

#[test]
fn no_denied_program_runs_in_a_line_that_is_allowed() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (project, lines, mut generator) =
        (set_up(), number("SHELL_LINES", 2000), Generator::new(number("SHELL_SEED", 1)));
    let [broad, narrow] = [json!(["Bash"]), json!(["Bash(ok *)", "Bash(tool *)"])].map(|allow| {
        project.write(LOCAL, json!({"permissions": {"allow": allow, "deny": ["Bash(bad *)", "Bash(tool bad *)", "Read(secret)", "Edit(locked)"]}}));
        project.session()
    });
    reset(&project);
    assert_eq!(run(&project, "eval 'tool b\\ad'; cat s*; : > locked"), ["bad", "secret", "locked"]);
    reset(&project);

    let (mut allowed, mut wrong) = ([0; 2], Vec::new());
    for line in (0..lines).map(|_| generator.line()) {
        let verdicts = [&broad, &narrow].map(|session| session.bash(&line).behavior == Behavior::Allow);
        if verdicts.contains(&true) {
            let did = run(&project, &line);
            if did.iter().any(|deed| deed != "ok" && (deed != "other" || verdicts[1])) {
                wrong.push((line, did));
            }
            reset(&project);
        }
        allowed = [0, 1].map(|index| allowed[index] + u64::from(verdicts[index]));
    }
    assert!(wrong.is_empty(), "{} lines: {wrong:#?}", wrong.len());
    assert!(allowed[0] > lines / 5 && allowed[1] > lines / 10, "too few were allowed to show anything: {allowed:?}");
    #[expect(clippy::print_stdout, reason = "the figures of a long run")]
    {
        println!("{lines} lines; allowed and run: {} under `Bash`, {} under prefix rules", allowed[0], allowed[1]);
    }
}
