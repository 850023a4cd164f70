//! Seeded shell lines: constructs from `grammar.txt` within each other, and then damaged.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;

/// The choices for each symbol.
static GRAMMAR: LazyLock<BTreeMap<char, Vec<String>>> = LazyLock::new(|| {
    let (mut grammar, mut symbol) = (BTreeMap::<_, Vec<_>>::new(), ' ');
    for row in include_str!("grammar.txt").lines().filter(|row| !row.is_empty() && !row.starts_with("# ")) {
        match row.strip_prefix("== ") {
            Some(heading) => symbol = heading.chars().next().unwrap(),
            None => grammar.entry(symbol).or_default().extend(row.split(" ¦ ").map(str::to_owned)),
        }
    }
    grammar
});

/// From this depth on, a symbol takes one of its first choices, which lead to no further command.
const DEPTH: usize = 7;

/// The most lines that are kept to build on, and the longest.
const KEPT: (usize, usize) = (1000, 80);

pub struct Generator {
    random: Rng,
    kept: Vec<String>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), kept: Vec::new() }
    }

    fn expand(&mut self, symbol: char, depth: usize, line: &mut String) {
        match symbol {
            'Ⓠ' => line.push_str(&format!("'{}'", self.text('Ⓒ', depth).replace('\'', r"'\''"))),
            'ⓚ' => line.push_str(&self.kept[self.random.usize(..self.kept.len())]),
            '⏎' => line.push('\n'),
            '␣' => line.push(' '),
            '∅' => {}
            '␁'..='␟' => line.push(char::from((symbol as u32 - '␀' as u32) as u8)),
            '␡' => line.push('\x7f'),
            'Ⓐ'..='ⓩ' => {
                let all = &GRAMMAR[&symbol];
                let choices = if depth < DEPTH { all } else { &all[..2] };
                choices[self.random.usize(..choices.len())].chars().for_each(|own| self.expand(own, depth + 1, line));
            }
            _ => line.push(symbol),
        }
    }

    fn text(&mut self, symbol: char, depth: usize) -> String {
        let mut text = String::new();
        self.expand(symbol, depth, &mut text);
        text
    }

    /// Inserts, replaces, removes or repeats a few bytes, since damaged text is where two parsers differ.
    fn damage(&mut self, line: &mut String) {
        let start = line.floor_char_boundary(self.random.usize(..=line.len()));
        let end = line.ceil_char_boundary(start + self.random.usize(1..3));
        match self.random.u8(..6) {
            0 => line.replace_range(start..end, ""),
            1 => line.replace_range(start..end, &line[start..end].repeat(2)),
            2 => line.replace_range(start..end, &self.text('Ⓝ', 0)),
            _ => line.insert_str(start, &self.text('Ⓝ', 0)),
        }
    }

    /// Keeps an allowed line for [`Self::variant`], in place of an older one.
    pub fn keep(&mut self, line: &str) {
        if line.len() <= KEPT.1 {
            if self.kept.len() == KEPT.0 {
                self.kept.swap_remove(self.random.usize(..KEPT.0));
            }
            self.kept.push(line.to_owned());
        }
    }

    /// Returns kept lines in another construct, or one of them damaged. A wrong allow is most likely next to a right one.
    pub fn variant(&mut self) -> Option<String> {
        self.kept.first()?;
        let is_damaged = self.random.bool();
        let mut line = self.text(if is_damaged { 'ⓚ' } else { 'Ⓞ' }, 0);
        if is_damaged {
            self.damage(&mut line);
        }
        Some(line)
    }

    /// Returns a new line. The grammar has no word that sends a signal, and the noise lacks the letters for one.
    pub fn line(&mut self) -> String {
        let mut line = self.text('Ⓛ', 0);
        for _ in 0..[0, 0, 0, 1, 1, 2][self.random.usize(..6)] {
            self.damage(&mut line);
        }
        line
    }
}
