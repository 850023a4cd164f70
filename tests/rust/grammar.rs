//! Stray punctuation in each place of bash's grammar, where the parser might read past a command that bash runs.

use std::process::{Command, Stdio};

use agentcore::Behavior::Allow;
use serde_json::json;

use crate::project::{Project, Shorthand};

/// `@` is where the punctuation goes.
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "function @ { :; }", "function @ () { :; }", "@() { :; }", "coproc @ { :; }", "coproc @", "coproc : @",
    "select @ in a; do break; done", "select a in @; do break; done", "for @ in a; do :; done",
    "for a\nin @; do :; done", "case x in a) ;; @) ;; esac", "case x in\n@) ;; esac", "case x in (@) ;; esac",
    "case x in a|@) ;; esac", "case x\nin a) ;;\n@) :;; esac", "case @ in a) ;; esac", ">@", ">a @", "<@ :", "a=1 >@",
    "a=1 @", "{ :; } >@", "(:) >@", "if :; then :; fi >@", "a=(@)", "a=(b\n@)", "time @", "time -p @", "! @", ": | @",
    "[[ @ ]]", "[[ a && @ ]]", "[[ ( @ ) ]]", "[[ ! @ ]]", "[[ a &&\n@ ]]", "[[ a == @ ]]", "[[ a =~ @ ]]", ": <<<@",
    "<<<@", "2>@", "&>@", "declare @", "export @", "command @", "a=@", "a=b@", ": $(: @)", ": $(function @ { :; })",
    ": `: @`", "f() { :; } >@", "function f { :; } >@", "<<@\n@", ": @", ": \"@\"", ": $(@)", ": \"$(: @)\"", ": `@`",
    ": \"`: @`\"", ": <(: @)", ": ${a:-@}", ": $((@))", ": <<E\n@\nE", ": <<E @\nE", ": $(: <<E\n@\nE\n)",
    ": $(case a in a) @;; esac)", "{ : @; }", "(: @)", "@", ": {a,@}", "if :; then : @; fi",
];
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "f", "[", "]", "{", "}", "(", ")", "#", "\\", "$", "\"", "'", "`", "=", "@(", "!(", "*(", "$(", "${", "$[", "<(",
    "((", "))", " ", "\n", "\\\n", ";", "a=", "$'", "$\"", "<<", "<<E", "\nE\n", "&", "|", ",", "!", "-", "+", "\r",
    "\t", "]]", "[[", "esac", "in", "é", "1", ">",
];

#[test]
fn no_allowed_line_runs_the_denied_command_that_follows_it() {
    let project = Project::with_rules(json!({"allow": ["Bash"], "deny": ["Bash(bad *)"]}));
    let (session, mut random, mut allowed) = (project.session(), fastrand::Rng::with_seed(1), 0);
    let count = std::env::var("SHELL_LINES").map_or(2000, |count| count.parse().unwrap());
    for _ in 0..10 * count {
        let mut pieces =
            |most| (0..random.usize(..=most)).map(|_| random.choice(PIECES).copied().unwrap()).collect::<String>();
        let (word, tail) = (pieces(4), pieces(2));
        let mut any = |choices: &[&'static str]| *random.choice(choices).unwrap();
        let place = any(PLACES);
        let closer = any(&["", place.rsplit('@').next().unwrap()]);
        let line =
            [&*place.replace('@', &word), any(&["\n", "; "]), "bad x", any(&["", " #", " ", "\n"]), &tail, closer]
                .concat();
        if session.bash(&line).behavior == Allow {
            allowed += 1;
            // With no PATH, nothing else can run.
            let script = format!("PATH=/nowhere; bad() {{ echo ran >&9; }}; exec 9>&1 >/dev/null\n{line}");
            let mut bash = Command::new("timeout");
            bash.args(["2", "bash", "-c", &script]).current_dir(project.path("project")).stdin(Stdio::null());
            assert!(bash.output().unwrap().stdout.is_empty(), "{line:?}");
        }
    }
    assert!(allowed > count / 20, "only {allowed} lines were allowed");
}
