//! What is known of the shell at one point of a command line.

use std::rc::Rc;

use crate::limits;
use crate::shell::{Directories, Word};

/// What the command line has assigned to a variable.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Value {
    /// Literal text, or one of the matches of a glob.
    Text(Rc<Word>),
    /// Digits, signs and blanks.
    Number,
    Unknown,
}

impl Value {
    pub fn of(word: Word) -> Self {
        match word {
            _ if word.is_number => Self::Number,
            _ if word.has_hole() || word.extends_match || word.text.len() > limits::PATH_BYTES => Self::Unknown,
            _ => Self::Text(Rc::new(Word { raw: String::new(), ..word })),
        }
    }

    pub fn is_number(&self) -> bool {
        match self {
            Self::Text(word) => word.is_numeric(),
            other => *other == Self::Number,
        }
    }

    fn join(&self, other: &Self) -> Self {
        match self {
            _ if self == other => self.clone(),
            _ if self.is_number() && other.is_number() => Self::Number,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    pub directories: Directories,
    /// The variables that the line has surely assigned. Any other may hold what the shell inherited.
    /// They are sorted by name, and shared between the many copies of a state.
    variables: Rc<Vec<(Rc<str>, Value)>>,
    /// The shell has exited. What follows is still walked, since deny rules apply to all of the text.
    pub has_exited: bool,
}

impl State {
    /// Returns the state of a shell that has just started.
    pub fn new(directories: Directories) -> Self {
        Self { directories, ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.place_of(name).ok().map(|place| &self.variables[place].1)
    }

    fn place_of(&self, name: &str) -> Result<usize, usize> {
        self.variables.binary_search_by(|(own, _)| (**own).cmp(name))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        match self.place_of(name) {
            Ok(place) => Rc::make_mut(&mut self.variables)[place].1 = value,
            Err(place) if self.variables.len() < limits::SHELL_VARIABLES && name.len() <= limits::SHELL_NAME_BYTES => {
                Rc::make_mut(&mut self.variables).insert(place, (name.into(), value));
            }
            Err(_) => {}
        }
    }

    /// Records that a variable may have changed.
    pub fn blur(&mut self, name: &str) {
        if self.get(name).is_some() {
            self.set(name, Value::Unknown);
        }
    }

    /// A glob's match is a path from the directory that the shell was in.
    pub fn blur_globs(&mut self) {
        let is_glob = |value: &&mut Value| matches!(value, Value::Text(word) if word.is_glob());
        Rc::make_mut(&mut self.variables)
            .iter_mut()
            .map(|(_, value)| value)
            .filter(is_glob)
            .for_each(|value| *value = Value::Unknown);
    }

    pub fn forget_variables(&mut self) {
        self.variables = Rc::default();
    }

    /// Keeps only what also holds in `other`.
    pub fn join(&mut self, other: &Self) {
        if self.has_exited && !other.has_exited {
            return self.clone_from(other);
        } else if (other.has_exited && !self.has_exited) || self == other {
            return;
        }
        Rc::make_mut(&mut self.variables)
            .retain_mut(|(name, value)| other.get(name).map(|theirs| *value = value.join(theirs)).is_some());
        self.directories = self.directories.take().zip(other.directories.as_ref()).and_then(|(own, theirs)| {
            let all: Vec<_> = own.iter().chain(theirs.iter().filter(|folder| !own.contains(folder))).cloned().collect();
            (all.len() <= limits::SHELL_DIRECTORIES).then(|| all.into())
        });
    }

    /// Joins this state into `gathered`, which may be empty so far.
    pub fn add_to(&self, gathered: &mut Option<Self>) {
        match gathered {
            Some(all) => all.join(self),
            None => *gathered = Some(self.clone()),
        }
    }
}
