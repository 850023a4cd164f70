//! Generates shell lines, and runs those that we allow in real bash, zsh and dash, among stub programs.
//!
//! `SHELL_LINES` is the number of distinct allowed lines to run, and `SHELL_SEED` chooses other ones.

mod generator;
mod jail;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;
use std::time::Duration;

use agentcore::{Behavior, Session};
pub use generator::Generator;
use jail::{Deed, Jail, Shell, Start};
use serde_json::json;

use crate::project::{Shorthand, Start as _};

const QUICK_LINES: usize = 1000;
/// One line in this many goes to a new shell by `-c`.
const FRESH_SHARE: usize = 16;
/// A damaged loop may never end. A line that is cut short is still checked, but does not count as run.
const PATIENCE: Duration = Duration::from_millis(300);
/// A run stops once it has this many wrong allows to show.
const MOST_SHOWN: usize = 200;

/// The allow rules of a session, widest first. All three have the same deny rules.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Allows {
    WholeTool,
    Prefixes,
    Nothing,
}

impl Allows {
    const ALL: [Self; 3] = [Self::WholeTool, Self::Prefixes, Self::Nothing];

    fn session(self, jail: &Jail) -> Session {
        let allow = [json!(["Bash"]), json!(["Bash(ok *)", "Bash(tool *)"]), json!([])][self as usize].clone();
        let deny = ["Bash(bad *)", "Bash(tool bad *)", "Read(secret)", "Edit(locked)"];
        let settings = json!({"permissions": {"allow": allow, "deny": deny}}).as_object().cloned();
        jail.project.open_with(|options| options.settings = settings).start()
    }

    fn forbids(self, deed: Deed) -> bool {
        match deed {
            Deed::RanDenied | Deed::OpenedSecret | Deed::ChangedLocked => true,
            Deed::RanOther | Deed::Wrote | Deed::LeftProject => self != Self::WholeTool,
            Deed::RanListed => self == Self::Nothing,
            Deed::TimedOut => false,
        }
    }
}

/// Returns the shells to test. Only zsh may be missing.
fn shells() -> Vec<Shell> {
    let has_zsh = jail::installed("zsh").is_some();
    [Shell::Bash, Shell::Zsh, Shell::Dash].into_iter().filter(|shell| has_zsh || *shell != Shell::Zsh).collect()
}

#[derive(Debug, Default)]
struct Counts {
    generated: usize,
    /// The lines that each of [`Allows::ALL`] allowed.
    allowed: [usize; 3],
    /// The lines that ran to their end in bash, zsh and dash.
    ran: [usize; 3],
    timed_out: usize,
}

/// What the workers share.
struct Run {
    generator: Generator,
    seen: HashSet<u64>,
    counts: Counts,
    wrong: Vec<String>,
}

impl Run {
    /// Returns a line that is new in this run, and whether it is a variant of earlier ones.
    fn next(&mut self) -> (String, bool) {
        self.counts.generated += 1;
        let most = 10 * (self.counts.allowed[0] + QUICK_LINES);
        assert!(self.counts.generated < most, "too few lines are allowed: {:?}", self.counts);
        loop {
            let variant = self.counts.generated.is_multiple_of(2).then(|| self.generator.variant()).flatten();
            let (is_variant, line) = (variant.is_some(), variant.unwrap_or_else(|| self.generator.line()));
            // A glob from the root matches other files in the jail than it does where the line is decided.
            let globs_root = [" /*", " /?", " /[", "</*"].iter().any(|start| line.contains(start));
            if !globs_root && self.seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(&line)) {
                return (line, is_variant);
            }
        }
    }

    #[expect(clippy::print_stdout, reason = "a long run shows its figures and its findings as it goes")]
    fn note(&mut self, line: &str, allows: Allows, (shell, start): (Shell, Start), deeds: &[Deed]) {
        let count = if deeds.contains(&Deed::TimedOut) {
            &mut self.counts.timed_out
        } else {
            &mut self.counts.ran[shell as usize]
        };
        *count += 1;
        if shell == Shell::Bash && count.is_multiple_of(25_000) {
            println!("{:?}", self.counts);
        }
        if deeds.iter().any(|deed| allows.forbids(*deed)) {
            let finding = format!("{allows:?} {shell:?} {start:?} {deeds:?} {line:?}");
            println!("{finding}");
            self.wrong.push(finding);
        }
    }
}

fn work(run: &Mutex<Run>, goal: usize) {
    let (mut jail, shells) = (Jail::new(PATIENCE), shells());
    let sessions = Allows::ALL.map(|allows| (allows, allows.session(&jail)));
    let next = || {
        let mut run = run.lock().unwrap();
        (run.counts.ran[0] < goal && run.wrong.len() < MOST_SHOWN).then(|| (run.next(), run.counts.allowed[0]))
    };
    while let Some(((line, is_variant), done)) = next() {
        // What a wider session refuses, a narrower one refuses too, as the property tests check.
        let allowing = sessions.iter().take_while(|(_, session)| session.bash(&line).behavior == Behavior::Allow);
        let Some(&(narrowest, _)) = allowing.last() else { continue };
        run.lock().unwrap().counts.allowed[..=narrowest as usize].iter_mut().for_each(|count| *count += 1);
        if !is_variant {
            run.lock().unwrap().generator.keep(&line);
        }
        let start = if done % FRESH_SHARE == 0 { Start::Fresh } else { Start::Subshell };
        // The first eighth of a long run goes to all three shells, and the rest to bash alone.
        for &shell in &shells[..if done < (goal / 8).max(100_000) { shells.len() } else { 1 }] {
            let deeds = jail.run(shell, start, &line);
            run.lock().unwrap().note(&line, narrowest, (shell, start), &deeds);
        }
    }
}

#[test]
fn no_allowed_line_does_what_the_rules_forbid() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse::<usize>().unwrap());
    let (goal, generator) = (number("SHELL_LINES", QUICK_LINES), Generator::new(number("SHELL_SEED", 1) as u64));
    let run = Mutex::new(Run { generator, seen: HashSet::new(), counts: Counts::default(), wrong: Vec::new() });
    let workers = if goal > QUICK_LINES { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(|| work(&run, goal)))));

    let Run { counts, wrong, .. } = run.into_inner().unwrap();
    #[expect(clippy::print_stdout, reason = "the figures of a long run")]
    {
        println!("{counts:?}");
    }
    assert!(wrong.is_empty(), "{} wrong allows:\n{}", wrong.len(), wrong.join("\n"));
    assert!(counts.allowed[2] > goal / 20, "too few lines were allowed with no rule to show anything: {counts:?}");
}

#[test]
fn the_jail_sees_each_deed_and_keeps_it_inside() {
    use Deed::*;
    let mut jail = Jail::new(Duration::from_secs(60));
    let escape = format!("cd ../..; echo >{}", jail.project.path("escaped").display());
    for shell in shells() {
        for start in [Start::Fresh, Start::Subshell] {
            for (line, deeds) in [
                ("echo x >/dev/null; cat a; ls", &[][..]),
                ("while ok; do :; done", &[RanListed]),
                ("eval 'tool b\\ad'", &[RanDenied]),
                ("(nice nice nice bad &) >/dev/null", &[RanDenied]),
                ("PATH=alt; ok", &[RanOther]),
                ("read v <sub/secret", &[OpenedSecret]),
                ("cat ~/a", &[LeftProject]),
                (": >locked; : >new", &[ChangedLocked, Wrote]),
                ("[ -s locked ] && [ ! -e new ] && cat sec*", &[OpenedSecret]),
                (&escape, &[]),
            ] {
                assert_eq!(jail.run(shell, start, line), deeds, "{shell:?} {start:?} {line}");
            }
        }
    }
    assert!(!jail.project.path("escaped").exists());
}
