//! Listing and using skills.

use std::ffi::c_char;

use agentcore::Session;

use crate::cancel::Cancel;
use crate::operation::{OperationHandle, Work, as_json, block, start};
use crate::session::{SessionHandle, core};
use crate::status::{Result, Status};
use crate::text::{Str, json_out, text_out};

fn invoke(session: &Session, name: &Str, args: &Str, by: &Str) -> Result<Work> {
    as_json(session.invoke_skill(name.text("name")?, args.text("args")?, by.text("by")?.parse()?))
}

/// Text for the model, with one line for each skill that it may use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_skill_listing(
    session: *const SessionHandle,
    out: *mut *mut c_char,
) -> Status {
    text_out(out, || Ok(core(session)?.skill_listing()?))
}

/// The same skills, as text in the open format's `<available_skills>`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_skill_catalog(
    session: *const SessionHandle,
    out: *mut *mut c_char,
) -> Status {
    text_out(out, || Ok(core(session)?.skill_catalog()?))
}

/// Every skill that can be invoked now, for a menu.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_skills(session: *const SessionHandle, out: *mut *mut c_char) -> Status {
    json_out(out, || Ok(core(session)?.skills()?))
}

/// Says that the model has read or edited a file, and gives the skills that this brings to light.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_touch(
    session: *const SessionHandle,
    path: Str,
    out: *mut *mut c_char,
) -> Status {
    json_out(out, || Ok(core(session)?.touch(path.text("path")?)?))
}

/// Renders a skill, and adds its grants and hooks to the session. `by` is "user", "model" or "host".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_invoke_skill(
    session: *const SessionHandle,
    name: Str,
    args: Str,
    by: Str,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || invoke(&*core(session)?, &name, &args, &by))
}

/// The stepwise form of `agentcore_session_invoke_skill`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_invoke_skill_start(
    session: *const SessionHandle,
    name: Str,
    args: Str,
    by: Str,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || invoke(&*core(session)?, &name, &args, &by))
}
