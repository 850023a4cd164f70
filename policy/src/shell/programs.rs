//! The tables of what programs do. `programs.json` holds the built-in ones, and a host can add to them.

use std::collections::HashMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;

/// Names separated by spaces. `-abc` stands for `-a -b -c`, `-#` for any number, and `*` for anything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Names(pub String);

impl Names {
    pub(super) fn has(&self, name: &str) -> bool {
        let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1 && *letter != "-");
        self.0.split(' ').any(|listed| match letter {
            _ if listed == "*" => true,
            Some(letter) => listed.starts_with('-') && !listed.starts_with("--") && listed.contains(letter),
            None => !listed.is_empty() && listed == name,
        })
    }

    /// Programs take any unambiguous start of a long option for the whole.
    pub(super) fn has_abbreviated(&self, name: &str) -> bool {
        self.has(name) || (name.starts_with("--") && self.0.split(' ').any(|listed| listed.starts_with(name)))
    }

    pub(super) fn is_everything(&self) -> bool {
        self.0 == "*"
    }
}

/// What a program does with the words that are not options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operands {
    /// It must have none.
    #[default]
    None,
    /// They name no file.
    Text,
    /// Files that it reads.
    Read,
    /// Paths that it describes; the current directory if there is none.
    List,
    /// A pattern, then files that it reads.
    Search,
    /// Files that it changes.
    Write,
    /// Files that it deletes.
    Remove,
    /// Sources, then a destination.
    Copy,
    /// Sources that it deletes, then a destination.
    Move,
}

/// A program that does nothing but read or change its operands, as long as it is given only the options listed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// Options that take no value, or only one joined by `=`.
    pub flags: Names,
    /// Options that take a value.
    pub options: Names,
    /// Those of `flags` that take the rest of their word as a value, as `-I` does in `date -Iseconds`.
    pub joined_options: Names,
    /// Options whose value is a file that it reads.
    pub file_options: Names,
    /// Options whose value is a file that it writes.
    pub output_options: Names,
    /// Options that take two values.
    pub pair_options: Names,
    /// Options that supply the pattern of a search.
    pub pattern_options: Names,
    /// Flags that make it descend into folders; `*` if it always does.
    pub recursive: Names,
    /// Flags that make it follow the links that it meets there; `*` if it always does.
    pub follows_links: Names,
    /// It may have operands only with one of these flags.
    pub operands_require: Option<Names>,
    /// It is read-only only with one of these flags.
    pub requires: Option<Names>,
    pub operands: Operands,
    pub max_operands: Option<usize>,
    /// A file name could act as a harmful option, so an unquoted glob needs approval.
    pub fears_globs: bool,
    /// On some systems the first operand ends the options, so its words must be harmless when read either way.
    pub may_stop_at_operand: bool,
    /// Each letter of `-ab` takes its value from the words that follow, as with `tree`.
    pub values_follow: bool,
    /// Unless all of its words are understood and literal, it is treated as a program that is not listed.
    pub falls_back: bool,
}

/// A program that runs the command given after its own options.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapper {
    /// Options that take no value.
    pub flags: Names,
    /// Options that take a value.
    pub options: Names,
    /// Flags with which it runs nothing.
    pub inert: Names,
    /// How many operands come before the command.
    pub operands: usize,
    /// `NAME=value` may come before the command.
    pub assigns: bool,
    /// It changes nothing about what the command may do, so a rule that allows the command allows both.
    pub harmless: bool,
    /// Only a rule without wildcards allows it.
    pub needs_exact_rule: bool,
}

/// A program that starts another, as `npx` does. Deny and ask rules see that command, and allow rules do not.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    /// Options that take no value. After an option that is not listed, any later word may be the program.
    pub flags: Names,
    /// Options that take a value.
    pub options: Names,
    /// Options whose value is shell text.
    pub script_options: Names,
    /// The command starts only after one of these words.
    pub after: Option<Names>,
    /// How many operands come before the command.
    pub operands: usize,
    /// `NAME=value` may come before the command.
    pub assigns: bool,
}

/// Which of its operands a program may write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Written {
    /// It writes none of them.
    #[default]
    None,
    /// It may write each of them.
    All,
    /// It writes the first.
    First,
    /// It writes the last, or puts the others into it.
    Last,
}

/// One way in which a program writes files. Restrictions and protected paths apply to them, and nothing is allowed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Writer {
    pub writes: Written,
    /// How many leading operands `writes` does not count, such as the mode of `chmod`.
    pub skips: usize,
    /// Options that take a value which it does not write.
    pub options: Names,
    /// Options whose value it writes. `of=` stands for an operand that starts so.
    pub output_options: Names,
    /// It writes in this way only with one of these options.
    pub requires: Option<Names>,
    /// It does not write in this way with one of these options.
    pub unless: Names,
    /// Flags that make it change everything in a folder.
    pub recursive: Names,
    /// The first operand ends its options, as the script does for an interpreter.
    pub stops_at_operand: bool,
    /// Its first word may hold options without a dash, as with `tar`.
    pub bundles: bool,
    /// Its options start with a slash, as on Windows.
    pub has_switches: bool,
}

/// What is known of shell programs.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Programs {
    /// By name, with up to two subcommands: `git stash list`.
    pub commands: HashMap<String, Program>,
    pub wrappers: HashMap<String, Wrapper>,
    /// By name, with up to two subcommands: `uv tool run`.
    pub runners: HashMap<String, Runner>,
    /// By name, with up to one subcommand, the ways in which a program writes files.
    pub writers: HashMap<String, Vec<Writer>>,
    /// The usual name of a program that is installed under another, as `sed` is for `gsed`. Allow rules ignore it.
    pub aliases: HashMap<String, String>,
    /// Programs that only print when `--version` or `--help` is their one argument.
    pub versioned: Names,
    /// Programs whose words never name a file that they read.
    pub text_programs: Names,
    /// By program, the options whose value is not a file that it reads. The key `*` is for every program.
    pub text_options: HashMap<String, Names>,
    /// Programs that read all of a folder that is named, as archivers do.
    pub folder_readers: Names,
    /// By program, the options with a value that may come before its subcommand.
    pub global_options: HashMap<String, Names>,
    /// Variables that may be set before an allowed command.
    pub harmless_variables: Names,
    /// Further programs, each with up to one subcommand, that `plan` mode asks about.
    pub file_changers: Vec<String>,
}

static BUILT_IN: LazyLock<Programs> =
    LazyLock::new(|| serde_json::from_str(include_str!("programs.json")).expect("the built-in tables are valid"));

impl Programs {
    pub(super) fn command(&self, name: &str) -> Option<&Program> {
        self.commands.get(name).or_else(|| BUILT_IN.commands.get(name))
    }

    pub(super) fn wrapper(&self, name: &str) -> Option<&Wrapper> {
        self.wrappers.get(name).or_else(|| BUILT_IN.wrappers.get(name))
    }

    pub(super) fn runner(&self, name: &str) -> Option<&Runner> {
        self.runners.get(name).or_else(|| BUILT_IN.runners.get(name))
    }

    pub(super) fn writer(&self, name: &str) -> Option<&[Writer]> {
        self.writers.get(name).or_else(|| BUILT_IN.writers.get(name)).map(Vec::as_slice)
    }

    pub(super) fn usual_name(&self, alias: &str) -> Option<&str> {
        self.aliases.get(alias).or_else(|| BUILT_IN.aliases.get(alias)).map(String::as_str)
    }

    pub(super) fn is_versioned(&self, name: &str) -> bool {
        self.versioned.has(name) || BUILT_IN.versioned.has(name)
    }

    pub(super) fn takes_only_text(&self, name: &str) -> bool {
        self.text_programs.has(name) || BUILT_IN.text_programs.has(name)
    }

    pub(super) fn is_text_option(&self, name: &str, option: &str) -> bool {
        let lists = [self, &BUILT_IN].into_iter().flat_map(|own| [name, "*"].map(|key| own.text_options.get(key)));
        lists.flatten().any(|names| names.has(option))
    }

    pub(super) fn reads_folders(&self, name: &str) -> bool {
        self.folder_readers.has(name) || BUILT_IN.folder_readers.has(name)
    }

    pub(super) fn global_options_of(&self, name: &str) -> Option<&Names> {
        self.global_options.get(name).or_else(|| BUILT_IN.global_options.get(name))
    }

    pub(super) fn changes_files(&self, name: &str, subcommand: &str) -> bool {
        let is_it = |listed: &String| {
            listed.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.strip_prefix(' ') == Some(subcommand))
        };
        self.file_changers.iter().chain(&BUILT_IN.file_changers).any(is_it)
    }

    pub(super) fn is_harmless_assignment(&self, assignment: &str) -> bool {
        let Some((name, value)) = assignment.split_once('=') else { return false };
        if matches!(name, "LANG" | "LC_ALL") {
            // Other encodings change how text splits into characters.
            return matches!(value, "C" | "POSIX")
                || (value.ends_with(".UTF-8") && !value.contains(['/', super::HOLE]));
        }
        self.harmless_variables.has(name) || BUILT_IN.harmless_variables.has(name)
    }
}
