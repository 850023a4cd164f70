/* The operations that no case or example reaches, and what bad arguments give. */
#include "check.h"

#define INVALID(call, word) FAILS(call, AGENTCORE_INVALID_INPUT, word)

static char *json;

static void bad_arguments_give_a_code_and_a_message(void) {
  agentcore_operation *operation = NULL;
  INVALID(agentcore_session_authorize(NULL, BASH("ls"), NULL, &json), "session is NULL");
  INVALID(agentcore_session_authorize(session, BASH("ls"), NULL, NULL), "output pointer is NULL");
  INVALID(agentcore_session_authorize(session, (agentcore_str){NULL, 3}, NULL, &json), "call is NULL");
  INVALID(agentcore_session_authorize(session, (agentcore_str){"", (size_t)-1}, NULL, &json), "negative length");
  INVALID(agentcore_session_authorize(session, S("\xff"), NULL, &json), "call: invalid utf-8");
  INVALID(agentcore_session_authorize_start(session, S("{"), &operation), "call: EOF");
  INVALID(agentcore_session_emit(session, S("Nope"), NONE, NULL, &json), "Nope");
  INVALID(agentcore_session_emit(session, S("PreToolUse"), NONE, NULL, &json), "tool_name");
  INVALID(agentcore_session_emit(session, S("UserPromptSubmit"), S("{\"promt\": \"hi\"}"), NULL, &json), "promt");
  INVALID(agentcore_session_emit(session, S("UserPromptSubmit"), S("{\"prompt\": null}"), NULL, &json), "prompt");
  INVALID(agentcore_session_emit(session, S("PreToolUse"), S("{\"tool_name\": \"A\"} x"), NULL, &json), "trailing");
  INVALID(agentcore_session_emit(session, S("PreToolUse"), S("[]"), NULL, &json), "fields");
  INVALID(agentcore_session_notices(session, -1, NULL, &json), "wait");
  INVALID(agentcore_session_serve(session, S("nope"), say, NULL, NULL), "nope");
  INVALID(agentcore_session_on(session, S("Stop"), NONE, NULL, NULL, NULL, NULL), "hook is NULL");
  INVALID(agentcore_workspace_new(S("{\"nope\": 1}"), &workspace), "nope");
  INVALID(agentcore_json_get(S("{}"), S("behavior"), &json), "must start with /");
  FAILS(agentcore_session_invoke_skill(session, S("nope"), NONE, S("user"), NULL, &json), AGENTCORE_UNKNOWN_SKILL, "nope");
  assert(!json && !operation);
}

static void a_status_has_a_name_and_the_library_a_version(void) {
  assert(!strcmp(agentcore_status_name(AGENTCORE_PENDING), "pending") && !strcmp(agentcore_status_name(-1), "unknown"));
  assert(agentcore_abi_supports(AGENTCORE_ABI_MAJOR, 0) && !agentcore_abi_supports(AGENTCORE_ABI_MAJOR + 1, 0));
  assert(!agentcore_abi_supports(AGENTCORE_ABI_MAJOR, AGENTCORE_ABI_MINOR + 1) && *agentcore_version());
}

static void text_needs_no_terminator_and_may_hold_nul(void) {
  GIVES(agentcore_json_quote((agentcore_str){"\"\0é!", 4}, &json), NULL, "\"\\\"\\u0000é\"");
  GIVES(agentcore_json_get(S("{\"a\": \"x\\u0000y\"}"), S("/a"), &json), NULL, "x\xef\xbf\xbdy");
}

static void the_workspace_describes_itself(void) {
  GIVES(agentcore_workspace_inventory(workspace, &json), "/skills/0/name", "greet");
  GIVES(agentcore_workspace_review(workspace, &json), "/entries", "PreToolUse(Deaf)");
  OK(agentcore_workspace_reload(workspace));
  FAILS(agentcore_workspace_reload_approved(workspace, S("0")), AGENTCORE_REFUSED, "");
}

static void skills_are_listed(void) {
  GIVES(agentcore_session_skills(session, &json), "/0/name", "greet");
  GIVES(agentcore_session_skill_catalog(session, &json), NULL, "<available_skills>");
  GIVES(agentcore_session_touch(session, S("a.rs"), &json), "/0/name", "rusty");
}

static void a_call_is_explained_and_finished(void) {
  char *decision;
  GIVES(agentcore_session_explain(session, BASH("make"), &json), "/behavior", "ask");
  OK(agentcore_session_on(session, S("PostToolUseFailure"), NONE, say, "{\"systemMessage\": \"seen\"}", NULL, NULL));
  OK(agentcore_session_authorize(session, BASH("ls"), NULL, &decision));
  GIVES(agentcore_session_finish(session, S(decision), S("{\"error\": \"no\"}"), NULL, &json), "/messages/0", "seen");
  agentcore_string_free(decision);
}

static void a_session_is_changed_saved_and_resumed(void) {
  char *state, *quoted, resume[2000];
  agentcore_session *resumed;
  OK(agentcore_session_apply(session, S("[{\"type\": \"setMode\", \"mode\": \"plan\", \"destination\": \"session\"}]")));
  OK(agentcore_session_record(session, S("user"), S("\"hello\"")));
  OK(agentcore_session_save(session, &state));
  OK(agentcore_json_quote(S(state), &quoted));
  snprintf(resume, sizeof resume, "{\"id\": \"mine\", \"state\": %s}", quoted);
  OK(agentcore_session_new(workspace, S(resume), &resumed));
  GIVES(agentcore_session_mode(resumed, &json), NULL, "plan");
  GIVES(agentcore_session_id(resumed, &json), NULL, "mine");
  agentcore_session_free(resumed);
  agentcore_string_free(quoted);
  agentcore_string_free(state);
}

static void a_subagent_has_an_id(void) {
  agentcore_session *agent;
  OK(agentcore_session_agent(session, S("helper"), S("{\"id\": \"a1\"}"), &agent));
  GIVES(agentcore_session_agent_id(agent, &json), NULL, "a1");
  assert(!agentcore_session_agent_id(session, &json) && !json);
  agentcore_session_free(agent);
}

static void hooks_leave_variables_and_notices(void) {
  GIVES(agentcore_session_emit(session, S("SessionStart"), S("{\"source\": \"startup\"}"), NULL, &json), "/blocked", "false");
  GIVES(agentcore_session_env_script(session, &json), NULL, "export A=1");
  GIVES(agentcore_session_notices(session, 60, NULL, &json), "/0/context/0", "from the background");
}

MAIN(bad_arguments_give_a_code_and_a_message, a_status_has_a_name_and_the_library_a_version,
     text_needs_no_terminator_and_may_hold_nul, the_workspace_describes_itself, skills_are_listed,
     a_call_is_explained_and_finished, a_session_is_changed_saved_and_resumed, a_subagent_has_an_id,
     hooks_leave_variables_and_notices)
