//! What a session's skills last rendered to: to spot a repeat, and to bring them back after compaction.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::limits;

/// 5,000 and 25,000 tokens.
const CHARS_EACH: usize = 20_000;
const CHARS_IN_ALL: usize = 100_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Render {
    name: String,
    text: String,
    is_in_conversation: bool,
}

/// Newest first. They may hold the output of inline shell, so they are saved only with the transcript that holds it too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::session) struct Renders(VecDeque<Render>);

impl Renders {
    /// Gives whether the conversation holds this text already. Asked for once more, it is taken to be gone.
    pub fn add(&mut self, name: &str, text: &str) -> bool {
        let earlier = self.0.iter().position(|render| render.name == name).and_then(|at| self.0.remove(at));
        let is_repeat = earlier.is_some_and(|render| render.is_in_conversation && render.text == text);
        self.0.push_front(Render { name: name.to_owned(), text: text.to_owned(), is_in_conversation: !is_repeat });
        self.0.truncate(limits::REMEMBERED_SKILLS);
        is_repeat
    }

    /// Puts what the model was given in place of a skill's text, after a hook has replaced that.
    pub fn replace(&mut self, name: &str, text: &str) {
        self.0.iter_mut().filter(|render| render.name == name).for_each(|render| text.clone_into(&mut render.text));
    }

    /// What to add to a conversation that was just summarised.
    pub fn reattach(&mut self) -> Vec<String> {
        let mut left = CHARS_IN_ALL;
        let fitting = self.0.iter_mut().filter_map(|render| {
            render.is_in_conversation = false;
            left = left.checked_sub(render.text.chars().take(CHARS_EACH).count())?;
            Some(format!("The skill {} is still in use:\n\n{:.CHARS_EACH$}", render.name, render.text))
        });
        fitting.collect()
    }
}
