//! The callbacks of one event and subject, which JavaScript keeps and calls itself.

use napi::bindgen_prelude::Function;
use napi_derive::napi;

use crate::operation::{Operation, answer};
use crate::{Result, guard, parse, stringify};

#[napi]
pub struct Plan {
    core: agentcore::Plan,
}

impl From<agentcore::Plan> for Plan {
    fn from(core: agentcore::Plan) -> Self {
        Self { core }
    }
}

#[napi]
impl Plan {
    #[napi(catch_unwind)]
    pub fn functions(&self) -> Vec<u32> {
        self.core.functions().collect()
    }

    #[napi(catch_unwind)]
    pub fn is_repeatable(&self) -> bool {
        self.core.is_repeatable()
    }

    /// `field` gives the JSON of one of the event's fields. It returns nothing if `suspend` must take the replies.
    #[napi]
    pub fn fold(&self, replies: Vec<String>, field: Function<'_, String, Option<String>>) -> Result<Option<String>> {
        let field = |name: &str| parse("field", &field.call(name.to_owned()).ok()??).ok();
        guard(|| {
            let answers: Vec<_> = replies.iter().map(|reply| answer(reply)).collect();
            Ok(answers.iter().all(|own| self.core.can_fold(own)).then(|| stringify(&self.core.fold(answers, field))))
        })
    }

    #[napi]
    pub fn suspend(&self, fields: String) -> Result<Operation> {
        guard(|| Ok(self.core.suspend(parse("fields", &fields)?).into()))
    }
}
