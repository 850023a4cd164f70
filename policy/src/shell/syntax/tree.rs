//! The syntax tree of the strict reader.

use std::cell::OnceCell;
use std::rc::Rc;

pub type List<'a> = Vec<Item<'a>>;

/// Pipelines that `&&` and `||` join.
pub struct Item<'a> {
    pub pipelines: Vec<Pipeline<'a>>,
    pub is_background: bool,
    pub ends_line: bool,
}

pub struct Pipeline<'a> {
    /// It follows `||`, and so runs if the pipeline before it failed.
    pub is_fallback: bool,
    pub is_negated: bool,
    pub stages: Vec<Command<'a>>,
}

pub struct Command<'a> {
    pub body: Body<'a>,
    pub redirects: Vec<Redirect<'a>>,
}

pub enum Body<'a> {
    Simple(Simple<'a>),
    Subshell(List<'a>),
    Group(List<'a>),
    /// Each condition with its branch, and then the `else` branch.
    If(Vec<(List<'a>, List<'a>)>, List<'a>),
    /// A `while` or `until` loop.
    Loop {
        condition: List<'a>,
        body: List<'a>,
    },
    For {
        name: &'a str,
        words: Vec<Token<'a>>,
        body: List<'a>,
    },
    /// The subject with all the patterns, and then the branches.
    Case(Vec<Token<'a>>, Vec<List<'a>>),
    /// The words of `[[ … ]]`, the brackets included.
    Test(Vec<Token<'a>>),
    Function(Box<Command<'a>>),
}

pub struct Simple<'a> {
    pub assignments: Vec<Assignment<'a>>,
    pub words: Vec<Token<'a>>,
    pub is_single_spaced: bool,
}

pub struct Assignment<'a> {
    pub raw: &'a str,
    pub name: &'a str,
    pub value: Assigned<'a>,
}

pub enum Assigned<'a> {
    Text(Token<'a>),
    Array(Vec<Token<'a>>),
}

pub enum Redirect<'a> {
    File {
        descriptor: &'a str,
        operator: &'a str,
        target: Token<'a>,
    },
    /// It copies or closes a descriptor, as `2>&1` does.
    Descriptor {
        is_input: bool,
    },
    HereString(Token<'a>),
    /// The body is filled in when the parser reaches it.
    Heredoc(Rc<OnceCell<Vec<Piece<'a>>>>),
}

/// A word as it is written.
pub struct Token<'a> {
    pub raw: &'a str,
    /// This is empty if `raw` is one stretch of unquoted text.
    pub pieces: Vec<Piece<'a>>,
}

pub enum Piece<'a> {
    /// Unquoted text, which may hold wildcards.
    Bare(&'a str),
    Quoted(&'a str),
    /// The character that `$'\n'` or the like stands for. Dash keeps the `$` and the backslash.
    Escaped(char),
    /// The text between the braces of `{a,b}`, which dash does not expand.
    Alternatives(&'a str),
    /// `{1..5}`.
    Range,
    Expansion {
        expansion: Expansion<'a>,
        is_quoted: bool,
    },
}

pub enum Expansion<'a> {
    /// `$name` or `${name}`.
    Variable(&'a str),
    /// Text that is made from these variables, as by `${name%.*}`. A list gives several words even in quotes.
    Derived {
        names: Vec<&'a str>,
        is_list: bool,
    },
    /// `${#name}`.
    Length(&'a str),
    /// `$((…))`. A shell evaluates the value of each operand as an expression too.
    Arithmetic {
        operands: Vec<Expansion<'a>>,
        assigns: bool,
    },
    Command(List<'a>),
    /// `<(…)` or `>(…)`.
    Process(List<'a>),
}

impl Command<'_> {
    /// Returns whether all of its output goes where the pipeline sends it, with no errors mixed in. In zsh, what `>(…)`
    /// prints bypasses the command's pipe, and `>&1` makes a copy that does.
    pub fn keeps_output(&self) -> bool {
        let feeds_process = |word: &Token<'_>| word.raw.starts_with(">(");
        let has_second_writer = matches!(&self.body, Body::Simple(simple) if simple.words.iter().any(feeds_process));
        !has_second_writer
            && self.redirects.iter().all(|redirect| match redirect {
                Redirect::File { target, .. } if feeds_process(target) => false,
                Redirect::File { descriptor, operator, target } => {
                    (descriptor.is_empty() && *operator == "<") || (*descriptor == "2" && target.raw == "/dev/null")
                }
                Redirect::Descriptor { .. } | Redirect::HereString(_) | Redirect::Heredoc(_) => false,
            })
    }

    /// Returns whether it has `&>`, which dash reads as `&` and then a redirect with no command.
    pub fn is_background_in_dash(&self) -> bool {
        self.redirects.iter().any(|own| matches!(own, Redirect::File { operator, .. } if operator.starts_with('&')))
    }
}

impl Token<'_> {
    pub fn is_assignment(&self) -> bool {
        let name = super::leading_name(self.raw);
        !name.is_empty() && self.raw[name.len()..].starts_with('=')
    }

    pub fn has_alternatives(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Alternatives(_)))
    }
}

impl Redirect<'_> {
    pub fn may_replace_input(&self) -> bool {
        match self {
            Self::File { descriptor, operator, .. } => operator.contains('<') || *descriptor == "0",
            Self::Descriptor { is_input } => *is_input,
            Self::HereString(_) | Self::Heredoc(_) => true,
        }
    }
}
