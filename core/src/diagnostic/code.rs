//! The one table of what can be wrong with a file. `docs/codes.md` is tested against it.

use std::fmt;
use std::str::FromStr;

use agentcore_policy::RuleFault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($name:ident $meaning:literal => $fix:literal,)*) => {
        /// A kind of fault. Its name stays the same from one release to the next.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code { $($name),* }

        impl Code {
            /// In the manual's order.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// One sentence for the user.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning),* }
            }

            /// What to do about it, unless a diagnostic knows better.
            pub fn fix(self) -> &'static str {
                match self { $(Self::$name => $fix),* }
            }
        }
    };
}

codes! {
    InvalidFile "A file or folder cannot be read. If it may hold guards, calls ask until it can"
        => "repair it, or remove it",
    UnreadFile "A file looks like configuration, and lies where nothing reads it" => "move it, or remove it",
    LooseJson "A JSON file has comments or trailing commas, so Claude Code skips all of it"
        => "remove the comments and trailing commas",
    DuplicateKey "A key appears twice in one object" => "merge the two values under one key",
    InvalidValue "A value has the wrong type, or is not one that its key takes" => "change the value, or remove the key",
    UnknownKey "A key is misspelt, or stands where nothing reads it" => "correct the key, or remove it",
    IgnoredSetting "A setting has no effect in this file" => "move it to a file that may set it, or remove it",
    SwitchedOff "Another setting or policy keeps a hook, or a deny or ask rule, from applying"
        => "change that setting, or move the guard to managed settings",
    Unsupported "Claude Code may act on this, and agentcore does not" => "do not rely on it in a host built on agentcore",
    UnknownEvent "Hooks hang on an event that does not exist" => "use an event that `agentcore emit --help` lists",
    InvalidHook "A hook has the wrong shape. If it is a guard, the calls that it matches ask"
        => r#"the shape is "hooks": {"EVENT": [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]}"#,
    InvalidMatcher "A matcher is neither a list of names nor a regex"
        => "write names such as Edit|Write, or a regex such as mcp__github__.*",
    DeadMatcher "A matcher or an `if` can never match, so its hook never runs"
        => "a matcher tests a name, and is case-sensitive; test a call's input with \"if\"",
    BroadMatcher "A matcher is ignored, or matches more than it seems to" => "narrow it, or test the input in the hook",
    MissingScript "The script that a hook starts does not exist"
        => "correct the path; start it with \"$CLAUDE_PROJECT_DIR\", or in a plugin \"$CLAUDE_PLUGIN_ROOT\"",
    NotExecutable "The script that a hook starts has the wrong mode, line ends or first bytes" => "make it executable, and commit its mode",
    MissingProgram "The program that a hook or server starts is not on this machine's `PATH`"
        => "install it, or give its full path",
    TimeoutUnit "A timeout seems to be in the wrong unit"
        => "give a hook's timeout in seconds, and a server's in milliseconds",
    InvalidRule "A permission rule cannot be read. If it is a deny or ask rule, calls of its tool ask"
        => "write Tool or Tool(specifier), such as Bash(git push *) or Read(./.env)",
    DeadRule "A rule does not match what it seems to be written for"
        => "try it on a call with `agentcore explain`",
    ShadowedRule "A stricter rule, or the same one, always comes first"
        => "remove it, or narrow the other; deny beats ask and ask beats allow, however specific",
    BroadRule "An allow rule lets any code run, or any file be changed or sent away, without a question"
        => "name what is needed, such as Bash(npm run test *) or Edit(/src/**)",
    UnreachableGuard "None of the tools that the host declares maps to the one that a guard names"
        => "map the host's tool to that name in the option `tools`",
    InvalidHeader "The header of a skill, command or agent cannot be used"
        => "put YAML keys between two lines of ---, at the very top of the file",
    LooseYaml "A header is not valid YAML. It is repaired here, and other tools may skip the file"
        => "put the value in quotes",
    SkillFormat "A skill breaks the open format of agentskills.io, so other tools may skip it"
        => "see https://agentskills.io/specification",
    SkillArgument "A `$1` in a skill is probably not the argument that its author meant"
        => "arguments count from $0; write \\$1 for the text itself",
    InvalidAgent "An agent definition lacks something that it needs"
        => "give it a name and a description, or move the file out of the agents folder",
    ShadowedName "Another skill, agent, plugin or server of the same name comes first" => "rename or remove one of them",
    InvalidPlugin "A plugin, or a part of it, cannot be loaded" => "correct its .claude-plugin/plugin.json",
    MissingPlugin "A plugin is enabled or depended on, and is not there" => "install it, or remove the entry",
    UnsetOption "A plugin's required option has no value" => "set it under pluginConfigs in your own settings",
    InvalidServer "An MCP server's entry cannot be used"
        => r#"write {"command": "…", "args": […]} or {"type": "http", "url": "…"}"#,
    UnsetVariable "A server's entry uses a variable that is not set, so it gets the text `${NAME}`"
        => "set it, or give a default: ${NAME:-default}",
    CommittedSecret "A file that is shared with others seems to hold a credential"
        => "revoke it, and read the new one from a variable; a server's entry takes ${NAME}",
    Runtime "Something came up after loading. `check` never reports this" => "see the message",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Code {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        crate::error::from_name("code", name)
    }
}

impl From<RuleFault> for Code {
    fn from(fault: RuleFault) -> Self {
        match fault {
            RuleFault::Dead => Self::DeadRule,
            RuleFault::Broad => Self::BroadRule,
            RuleFault::Shadowed => Self::ShadowedRule,
            RuleFault::Unsupported => Self::Unsupported,
        }
    }
}
