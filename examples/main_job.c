/* The main job on the example workspace: the gate, a skill and an MCP tool, in one session. From the repository's root:
 *
 *   tools/install target/prefix
 *   export PKG_CONFIG_PATH=target/prefix/lib/pkgconfig
 *   cc examples/main_job.c $(pkg-config --cflags --libs agentcore-static) -o target/main_job
 *   target/main_job '{"cwd": "examples/workspace", "trust": "trusted"}'
 */
#include <agentcore.h>
#include <stdio.h>
#include <stdlib.h>

#define S AGENTCORE_STR

static void check(agentcore_status status) {
  if (status == AGENTCORE_OK) return;
  fprintf(stderr, "%s: %s\n", agentcore_status_name(status), agentcore_last_error());
  exit(1);
}

/* Prints a line with one value of a result, if it has that value. */
static void show(const char *before, const char *json, const char *pointer) {
  char *value;
  check(agentcore_json_get(S(json), S(pointer), &value));
  if (value) printf("%s%s\n", before, value);
  agentcore_string_free(value);
}

static void no_sudo(void *data, agentcore_str event, agentcore_reply *reply) {
  char *command;
  (void)data;
  check(agentcore_json_get(event, S("/tool_input/command"), &command));
  if (command && strstr(command, "sudo")) agentcore_reply_deny(reply, S("no sudo here"));
  agentcore_string_free(command);
}

/* Gives `{"tool": tool, "input": {field: value}}`, for `free`. */
static char *new_call(const char *tool, const char *field, const char *value) {
  char *quoted, *call = NULL;
  size_t length;
  FILE *stream = open_memstream(&call, &length);
  if (!stream) exit(1);
  check(agentcore_json_quote(S(value), &quoted));
  fprintf(stream, "{\"tool\": \"%s\", \"input\": {\"%s\": %s}}", tool, field, quoted);
  fclose(stream);
  agentcore_string_free(quoted);
  return call;
}

static void decide(const agentcore_session *session, const char *command) {
  char *call = new_call("Bash", "command", command), *decision;
  check(agentcore_session_authorize(session, S(call), NULL, &decision));
  fputs(command, stdout);
  show(" -> ", decision, "/behavior");
  show("    ", decision, "/reason");
  show("    ", decision, "/context/0");
  agentcore_string_free(decision);
  free(call);
}

static void call_tool(const agentcore_session *session, const char *tool) {
  char *call = new_call(tool, "text", "parser"), *result;
  check(agentcore_session_call_tool(session, S(call), NULL, NULL, NULL, NULL, &result));
  fputs(tool, stdout);
  show(" -> ", result, "/decision/behavior");
  show("    ", result, "/content/0/text");
  agentcore_string_free(result);
  free(call);
}

int main(int argc, char **argv) {
  const char *options = argc > 1 ? argv[1] : "{}";
  const char *commands[] = {"git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0"};
  agentcore_workspace *workspace;
  agentcore_session *session;
  char *listing, *skill;

  if (!agentcore_abi_supports(AGENTCORE_ABI_MAJOR, AGENTCORE_ABI_MINOR)) return 1;
  check(agentcore_workspace_new(S(options), &workspace));
  check(agentcore_session_new(workspace, S("{}"), &session));
  check(agentcore_session_on(session, S("PreToolUse"), S("{\"matcher\": \"Bash\"}"), no_sudo, NULL, NULL, NULL));
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) decide(session, commands[i]);

  check(agentcore_session_skill_listing(session, &listing));
  printf("\n%s\n\n", listing);
  check(agentcore_session_invoke_skill(session, S("release-notes"), S("1.2.0"), S("user"), NULL, &skill));
  show("", skill, "/text");
  decide(session, "git tag v1.2.0");

  call_tool(session, "mcp__notes__search");
  call_tool(session, "mcp__notes__add");

  agentcore_string_free(skill);
  agentcore_string_free(listing);
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
