/* The main job on the example workspace: the gate, a skill and an MCP tool, in one session. It prints each result as
 * a line of JSON. From the repository's root:
 *
 *   cargo build --release -p agentcore-c
 *   cc examples/main_job.c -Iinclude -Ltarget/release -lagentcore_c -Wl,-rpath,"$PWD/target/release" -o target/main_job
 *   target/main_job '{"cwd": "examples/workspace", "trust": "trusted"}'
 */
#include <agentcore.h>
#include <stdio.h>
#include <stdlib.h>

static void check(agentcore_status status) {
  if (status != AGENTCORE_OK) {
    fprintf(stderr, "error %d: %s\n", status, agentcore_last_error());
    exit(1);
  }
}

static void print(agentcore_status status, char **json) {
  check(status);
  puts(*json);
  agentcore_string_free(*json);
}

/* A real host would parse the event, and look only at tool_input.command. */
static void no_sudo(void *data, agentcore_str event, agentcore_reply *reply) {
  (void)data;
  if (strstr(event.data, "sudo ")) agentcore_reply_deny(reply, AGENTCORE_STR("no sudo here"));
}

static void decide(const agentcore_session *session, const char *command) {
  char call[256], *json;
  snprintf(call, sizeof call, "{\"tool\": \"Bash\", \"input\": {\"command\": \"%s\"}}", command);
  print(agentcore_session_authorize(session, AGENTCORE_STR(call), &json), &json);
}

int main(int argc, char **argv) {
  const char *options = argc > 1 ? argv[1] : "{}";
  const char *on_bash = "{\"event\": \"PreToolUse\", \"matcher\": \"Bash\"}";
  const char *commands[] = {"git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0"};
  const char *calls[] = {"{\"tool\": \"mcp__notes__search\", \"input\": {\"text\": \"parser\"}}",
                         "{\"tool\": \"mcp__notes__add\", \"input\": {\"text\": \"parser\"}}"};
  agentcore_workspace *workspace;
  agentcore_session *session;
  char *json;

  check(agentcore_workspace_new(AGENTCORE_STR(options), &workspace));
  check(agentcore_session_new(workspace, AGENTCORE_STR("{}"), NULL, NULL, NULL, &session));
  check(agentcore_session_on(session, AGENTCORE_STR(on_bash), no_sudo, NULL, NULL, NULL));
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) decide(session, commands[i]);

  print(agentcore_session_skill_listing(session, &json), &json);
  agentcore_str name = AGENTCORE_STR("release-notes"), args = AGENTCORE_STR("1.2.0");
  print(agentcore_session_invoke_skill(session, name, args, AGENTCORE_STR("user"), &json), &json);
  decide(session, "git tag v1.2.0");

  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    print(agentcore_session_call_tool(session, AGENTCORE_STR(calls[i]), NULL, NULL, &json), &json);
  }
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
