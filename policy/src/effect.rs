//! The things that a call would do. Rules are tested against these, and each needs a ground to be allowed.

use std::cell::OnceCell;

use crate::holes::Entrance;
use crate::made::{self, Link, Writes};
use crate::paths::{self, Access, Location, Reach};
use crate::scan::Budget;
use crate::shell::{self, FileUse, Impact, Script, Shell, SimpleCommand, base_name};
use crate::subject::Subject;
use crate::tools::{self, Kind};
use crate::{Action, Policy, SYSTEM, System, ToolInfo, operands, repository};

/// On Windows, these run their arguments in a language that is not analysed.
const FOREIGN_SHELLS: &[&str] = &["cmd", "start", "wsl"];

/// One thing that a call would do.
pub(crate) enum Effect<'a> {
    /// It uses the tool with this input. Every call has this effect, and it comes first.
    Invoke,
    Run(Run<'a>),
    File(FileEffect<'a>),
    /// It contacts this host.
    Fetch(&'a str),
    Unknown(Unknown<'a>),
}

pub(crate) struct Run<'a> {
    /// Every text that a deny or ask rule is tested against. The first is the command as it was written.
    pub readings: Vec<String>,
    /// `None` for a guess at text that has no analysis. A guess can only bring an objection.
    pub command: Option<&'a SimpleCommand>,
}

pub(crate) struct FileEffect<'a> {
    pub access: Access,
    pub location: Location,
    pub reach: &'a Reach,
    /// The word that names the file, if a shell command does.
    pub word: Option<&'a FileUse>,
}

/// What cannot be told about a call.
#[derive(Clone, Copy)]
pub(crate) enum Unknown<'a> {
    /// The line may run commands that are not listed, because it has this.
    Code(&'static str),
    /// All of the line's commands are listed, but it has a construct that no rule for one command can cover.
    Construct,
    /// A path of a shell command is known only at run time.
    Path(&'a FileUse),
    /// The field that rules test is missing, or makes no sense.
    Field(&'static str),
    /// The host's mapping does not describe the input, for this reason.
    Unmapped(&'a str),
    /// This system may take this word for something else than its text shows.
    Word(&'a str),
    /// This system runs a program under a name that the tables do not know.
    Program,
}

impl Effect<'_> {
    /// The word of a shell command that names this effect's file.
    pub fn word(&self) -> Option<&FileUse> {
        match self {
            Self::File(file) => file.word,
            Self::Unknown(Unknown::Path(word)) => Some(word),
            _ => None,
        }
    }
}

/// An action with its effects, as the disk now stands.
pub struct Lowered<'a> {
    pub(crate) policy: &'a Policy<'a>,
    pub(crate) action: &'a Action,
    /// The tool's current name, where it has had several.
    pub(crate) tool: &'a str,
    pub(crate) kind: Option<Kind>,
    pub(crate) subject: &'a Subject,
    pub(crate) info: ToolInfo,
    /// Each command is followed by the effects of its own operands.
    pub(crate) effects: Vec<Effect<'a>>,
    pub(crate) budget: Budget,
    /// The links that the line makes.
    pub(crate) links: Vec<Link<'a>>,
    pub(crate) writes: OnceCell<Writes>,
    pub(crate) entrances: OnceCell<Option<Vec<Entrance>>>,
}

/// Lists the effects of an action. It follows links and expands globs, so the result holds only for this moment.
pub fn lower<'a>(policy: &'a Policy<'a>, action: &'a Action) -> Lowered<'a> {
    let (tool, subject) = (tools::canonical_tool(&action.tool), action.subject(policy));
    let mut effects = Vec::with_capacity(4);
    effects.push(Effect::Invoke);
    effects.extend(action.unmapped.as_deref().map(|cause| Effect::Unknown(Unknown::Unmapped(cause))));
    let info = policy.tools.describe(tool, &action.input);
    let mut call = Lowered {
        policy,
        action,
        tool,
        kind: tools::kind(tool),
        subject,
        info,
        effects,
        budget: Budget::new(),
        links: Vec::new(),
        writes: OnceCell::new(),
        entrances: OnceCell::new(),
    };
    match subject {
        Subject::Command(shell, script) => {
            // A mapped `cwd` is the model's choice, as a `cd` is.
            if action.cwd != action.in_host_terms().cwd {
                let (access, location) = (Access::Read, policy.anchors.locate(&action.cwd));
                call.effects.push(Effect::File(FileEffect { access, location, reach: &Reach::Itself, word: None }));
            }
            call.add_script(*shell, script);
        }
        Subject::File { access, path, reach } => {
            let location = policy.anchors.locate(&policy.anchors.absolute(path, &action.cwd));
            call.effects.push(Effect::File(FileEffect { access: *access, location, reach, word: None }));
        }
        Subject::Host(host) => call.effects.push(Effect::Fetch(host)),
        Subject::Unreadable(field) => call.effects.push(Effect::Unknown(Unknown::Field(field))),
        Subject::Name(_) | Subject::Nothing => {}
    }
    call
}

impl<'a> Lowered<'a> {
    fn add_script(&mut self, shell: Shell, script: &'a Script) {
        self.effects.extend(
            script.unknown.map(Unknown::Code).or(script.opaque.and(Some(Unknown::Construct))).map(Effect::Unknown),
        );
        if let (Some(_), Some((_, line))) = (script.unknown, self.line()) {
            let guess = |text: &str| if shell == Shell::PowerShell { text.to_lowercase() } else { text.to_owned() };
            let guesses = [line].into_iter().chain(shell::rough_parts(line));
            self.effects.extend(guesses.map(|text| Effect::Run(Run { readings: vec![guess(text)], command: None })));
        }
        for command in &script.parts {
            self.links.extend(made::links(self, command));
        }
        script.redirects.iter().for_each(|file| self.add_file(file));
        for command in &script.parts {
            let mut readings = command.readings();
            let composed =
                readings.iter().filter(|text| !text.is_ascii()).map(|text| paths::compose(text).into_owned());
            readings.extend(composed.collect::<Vec<_>>());
            if SYSTEM.ignores_case() {
                self.add_spellings(command, &mut readings);
            }
            self.effects.push(Effect::Run(Run { readings, command: Some(command) }));
            command.files.iter().for_each(|file| self.add_file(file));
        }
    }

    fn add_file(&mut self, file: &'a FileUse) {
        if let Some(mention) = file.mention {
            return self.effects.extend(crate::mentions::effects(self, file, mention));
        }
        let is_uncertain = operands::is_uncertain(self, file);
        match (!is_uncertain).then(|| operands::locations(self, file)).flatten() {
            Some(all) => self.effects.extend(all.into_iter().map(|location| {
                Effect::File(FileEffect { access: file.access, location, reach: &file.reach, word: Some(file) })
            })),
            // Git is not read-only in a directory that is not known, and that is all that follows from it.
            None if matches!(file.reach, Reach::Tracked(_)) => {}
            None => self.effects.push(Effect::Unknown(Unknown::Path(file))),
        }
        if is_uncertain && !file.is_a_guess {
            self.effects.push(Effect::Unknown(Unknown::Word(&file.word.raw)));
        }
    }

    /// On macOS and Windows a program has many names. The tables know `rm` and `nice`, but not `RM` or `nice.exe`.
    fn add_spellings(&mut self, command: &'a SimpleCommand, readings: &mut Vec<String>) {
        let share = command.words.iter().find(|word| SYSTEM.names_a_share(&word.text));
        self.effects.extend(share.map(|word| Effect::Unknown(Unknown::Word(&word.raw))));
        for &start in &command.programs {
            let (word, program) = (&command.words[start], SYSTEM.program(&command.words[start].text));
            let is_respelt = program != base_name(&word.text);
            if is_respelt {
                let arguments = command.words[start + 1..].iter().map(|word| &*word.text);
                readings.push([&*program].into_iter().chain(arguments).collect::<Vec<_>>().join(" "));
            }
            let is_odd = !word.has_hole() && program != ":" && SYSTEM.is_uncertain(&program);
            if is_odd || (is_respelt && matches!(&*program, "rm" | "rmdir")) {
                self.effects.push(Effect::Unknown(Unknown::Word(&word.raw)));
            }
            if is_respelt || (SYSTEM == System::Windows && FOREIGN_SHELLS.contains(&&*program)) {
                self.effects.push(Effect::Unknown(Unknown::Program));
            }
        }
    }

    /// Returns the shell and the text of a shell command.
    pub(crate) fn line(&self) -> Option<(Shell, &'a str)> {
        let Subject::Command(shell, _) = self.subject else { return None };
        Some((*shell, self.action.input.get("command")?.as_str()?.trim_matches([' ', '\t', '\n'])))
    }

    /// Returns the simple commands of a shell command.
    pub(crate) fn commands(&self) -> &'a [SimpleCommand] {
        if let Subject::Command(_, script) = self.subject { &script.parts } else { &[] }
    }

    /// Returns whether the tool needs no allow rule, whatever its input.
    pub(crate) fn is_safe_tool(&self) -> bool {
        match self.subject {
            Subject::Name(_) => !self.info.skill.as_ref().is_some_and(|(_, has_grants)| *has_grants),
            Subject::Nothing => {
                matches!(self.kind, Some(Kind::Safe | Kind::Question))
                    || self.policy.tools.declared(self.tool).is_some_and(|own| own.known_name().is_none())
            }
            _ => false,
        }
    }

    /// Returns whether a command only reads its operands. Git does so only with a configuration that is trusted.
    pub(crate) fn only_reads(&self, command: &SimpleCommand) -> bool {
        command.impact == Impact::ReadOnly
            && (!command.uses_git || (self.policy.is_trusted && repository::is_own(self, command)))
    }

    /// Returns whether the call is known to change files.
    pub(crate) fn changes_files(&self) -> bool {
        self.effects.iter().any(|effect| match effect {
            Effect::Run(run) => run.command.is_some_and(|command| command.impact == Impact::ChangesFiles),
            Effect::File(FileEffect { access, .. }) | Effect::Unknown(Unknown::Path(FileUse { access, .. })) => {
                *access == Access::Write
            }
            Effect::Unknown(unknown) => matches!(unknown, Unknown::Code(_)),
            Effect::Invoke | Effect::Fetch(_) => false,
        })
    }

    /// Returns whether the call changes nothing, not even the session or the shell's directory.
    pub fn only_looks(&self) -> bool {
        let looks = match self.subject {
            Subject::Command(_, script) => {
                !script.parts.iter().flat_map(|part| &part.words).any(|word| word.text == "cd")
            }
            Subject::File { .. } | Subject::Host(_) => true,
            _ => self.tool == "WebSearch",
        };
        looks && self.is_read_only()
    }

    /// Returns whether the call is known to change nothing.
    pub(crate) fn is_read_only(&self) -> bool {
        self.effects.iter().all(|effect| match effect {
            Effect::Invoke if matches!(self.subject, Subject::Name(_) | Subject::Nothing) => {
                self.is_safe_tool() || self.tool == "WebSearch"
            }
            Effect::Run(run) => run.command.is_some_and(|command| self.only_reads(command)),
            Effect::File(FileEffect { access, .. }) | Effect::Unknown(Unknown::Path(FileUse { access, .. })) => {
                *access == Access::Read
            }
            Effect::Unknown(unknown) => matches!(unknown, Unknown::Unmapped(_)),
            Effect::Invoke | Effect::Fetch(_) => true,
        })
    }
}
