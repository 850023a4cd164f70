//! Which files a search may show. A search that leaves out the others needs no prompt about them.

use std::path::Path;

use crate::paths::{self, Access};
use crate::{Lowered, matcher};

impl Lowered<'_> {
    /// Returns whether this call may show the file at an absolute path. It may not if a deny or ask rule matches the
    /// path or where it leads, or if the settings block reads there. It does not say that a read needs no approval.
    pub fn may_read(&self, path: &Path) -> bool {
        let (policy, access) = (self.policy, Access::Read);
        let mut rules = policy.rules.iter().flat_map(|set| set.restrictions());
        if !policy.blocks_outside(access) && !rules.any(|rule| matcher::path_pattern(rule, self, access).is_some()) {
            return true;
        }
        let location = policy.anchors.locate(path);
        let is_restricted = |form: &Path| {
            let mut rules = policy.rules.iter().flat_map(|set| set.for_path(form));
            form.as_os_str() == paths::UNRESOLVED
                || rules.any(|rule| rule.is_restriction() && matcher::matches_path(rule, self, access, form))
        };
        !location.forms().any(is_restricted) && (!policy.blocks_outside(access) || policy.is_inside(&location))
    }
}
