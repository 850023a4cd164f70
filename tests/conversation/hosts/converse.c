/* The same as converse.py, through the C library. It leaves its strings for the exit to free. */
#define _GNU_SOURCE
#include <agentcore.h>
#include <stdio.h>
#include <stdlib.h>

static void check(agentcore_status status) {
  if (status == AGENTCORE_OK) return;
  fprintf(stderr, "%s\n", agentcore_last_error());
  exit(1);
}

static char *get(const char *json, const char *pointer) {
  char *value;
  check(agentcore_json_get(AGENTCORE_STR(json), AGENTCORE_STR(pointer), &value));
  return value;
}

static char *item(const char *json, const char *list, int index) {
  char pointer[32];
  snprintf(pointer, sizeof pointer, "%s/%d", list, index);
  return get(json, pointer);
}

static void run(void *script, agentcore_str input, agentcore_reply *reply) {
  char *command, *pointer;
  check(agentcore_json_get(input, AGENTCORE_STR("/command"), &command));
  if (asprintf(&pointer, "/outputs/%s", command) < 0) abort();
  const char *output = get(script, pointer), *error = get(script, "/error");
  if (output) agentcore_reply_text(reply, AGENTCORE_STR(output));
  else agentcore_reply_fail(reply, AGENTCORE_STR(error));
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  agentcore_workspace *workspace;
  agentcore_session *session;
  char *script = arguments[2], *tool = get(script, "/tool"), *prompt, *step;
  check(agentcore_workspace_new(AGENTCORE_STR(arguments[1]), &workspace));
  check(agentcore_session_new(workspace, AGENTCORE_STR("{}"), &session));
  check(agentcore_session_add_tool(session, AGENTCORE_STR(tool), run, script, NULL));

  for (int prompts = 0, replies = 0; (prompt = item(script, "/prompts", prompts)); prompts++) {
    check(agentcore_session_prompt(session, AGENTCORE_STR(prompt), NULL, &step));
    while (strcmp(get(step, "/status"), "done")) {
      const char *id = get(step, "/pending/0/id"), *yes = "{\"approve\": true}";
      if (id) {
        check(agentcore_session_resolve(session, AGENTCORE_STR(id), AGENTCORE_STR(yes), NULL, &step));
      } else {
        const char *reply = item(script, "/replies", replies++);
        check(agentcore_session_answer(session, AGENTCORE_STR(reply), NULL, &step));
      }
    }
  }
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
