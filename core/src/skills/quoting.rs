//! Puts values into an inline shell command so that they stay text, whatever quotes they land in.

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Bare,
    Single,
    Double,
}

/// A command in the making.
#[derive(Default)]
pub(super) struct CommandText {
    pub text: String,
    /// The quotes and parentheses that are open.
    open: Vec<Context>,
    is_escaped: bool,
    /// The last character, if the shell could read it together with the next.
    previous: Option<char>,
    /// Something was met whose quoting rules are not followed here, such as a heredoc.
    is_lost: bool,
    /// Arithmetic evaluates even a plain word.
    has_arithmetic: bool,
}

fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_alphanumeric() || "_./:@%+-".contains(c))
}

fn in_single(value: &str) -> String {
    value.replace('\'', r"'\''")
}

/// One shell word, in quotes only if it needs them, so that rules written for the plain word still match.
pub(crate) fn quote(word: &str) -> String {
    if is_plain(word) && !word.is_empty() { word.to_owned() } else { format!("'{}'", in_single(word)) }
}

impl CommandText {
    /// For a shell whose quoting is not known, which can take only plain values.
    pub fn foreign() -> Self {
        Self { is_lost: true, ..Self::default() }
    }

    fn context(&self) -> Context {
        self.open.last().copied().unwrap_or(Context::Bare)
    }

    /// Adds the skill author's own text.
    pub fn push_source(&mut self, source: &str) {
        for character in source.chars() {
            let previous = self.previous.unwrap_or(if self.text.is_empty() { ' ' } else { '_' });
            let is_spent = self.is_escaped || (previous, character) == ('$', '$');
            self.previous = Some(character).filter(|_| !is_spent);
            match (self.context(), character) {
                _ if self.is_escaped => self.is_escaped = false,
                (Context::Single, '\'') | (Context::Double, '"') | (Context::Bare, ')') => drop(self.open.pop()),
                (Context::Single, _) => {}
                (_, '\\') => self.is_escaped = true,
                (Context::Bare, '(') if previous == '(' => self.has_arithmetic = true,
                (_, '[') if previous == '$' || previous == '[' => self.is_lost = true,
                (_, '`') => self.is_lost = true,
                (Context::Bare, '\'') if previous == '$' => self.is_lost = true,
                (Context::Bare, '<') if previous == '<' => self.is_lost = true,
                (Context::Bare, '#') if previous.is_whitespace() || ";&|()".contains(previous) => self.is_lost = true,
                (Context::Bare, '\'') => self.open.push(Context::Single),
                (Context::Bare, '"') => self.open.push(Context::Double),
                (Context::Bare, '(') => self.open.push(Context::Bare),
                (Context::Double, '(') if previous == '$' => self.open.push(Context::Bare),
                _ => {}
            }
            self.text.push(character);
        }
        // A `case` pattern's lone `)` is miscounted above, and inside `${..}` quotes work differently.
        let is_unclosed = |(_, after): (&str, &str)| !after.contains('}');
        self.is_lost |=
            source.contains("case ") || source.contains("$\\\n") || source.rsplit_once("${").is_some_and(is_unclosed);
    }

    /// Adds `whole` within quotes, and each of `words` as one word outside them.
    pub fn push_value(&mut self, whole: &str, words: &[&str]) -> Result<(), String> {
        let is_after_prefix = self.is_escaped || (self.previous == Some('$') && self.context() != Context::Single);
        let is_number = whole.bytes().all(|byte| byte.is_ascii_digit());
        if is_after_prefix
            || (self.has_arithmetic && !is_number)
            || (self.is_lost && !whole.split(' ').all(is_plain))
            || whole.contains('\0')
        {
            return Err(format!("{whole:?} cannot be kept as plain text where the skill's shell command uses it"));
        }
        let quoted = match self.context() {
            _ if self.is_lost => whole.to_owned(),
            Context::Single => in_single(whole),
            Context::Double => {
                whole.chars().flat_map(|c| "\\\"$`".contains(c).then_some('\\').into_iter().chain([c])).collect()
            }
            Context::Bare => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
        };
        self.previous.take_if(|_| !quoted.is_empty());
        self.text.push_str(&quoted);
        Ok(())
    }
}
