/* A coding agent for the current folder, on the Chat Completions API. It needs curl. Set OPENAI_API_KEY, and
 * OPENAI_BASE_URL for a server other than OpenAI's. An empty prompt ends it. */
#define _GNU_SOURCE
#include <agentcore.h>
#include <stdio.h>
#include <stdlib.h>

/* The key goes in a here-document, since other users can read a command line. */
static const char CURL[] =
    "curl --silent --show-error --fail-with-body --data-binary @/dev/fd/%d --header @- "
    "\"${OPENAI_BASE_URL:-https://api.openai.com/v1}/chat/completions\" <<END\n"
    "Content-Type: application/json\nAuthorization: Bearer $OPENAI_API_KEY\nEND\n";

static agentcore_str str(const char *text) { return AGENTCORE_STR(text); }

static void require(bool is_ok, const char *message) {
  if (is_ok) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(agentcore_status status) {
  if (status != AGENTCORE_OK) require(false, agentcore_last_error());
}

/* Returns the value at a JSON Pointer, or NULL. The pointer may have a %d for `index`. The next call frees the value. */
static const char *get(agentcore_str json, const char *pattern, int index) {
  static char *value;
  char pointer[64];
  snprintf(pointer, sizeof pointer, pattern, index);
  agentcore_string_free(value);
  check(agentcore_json_get(json, str(pointer), &value));
  return value;
}

static void print_each(agentcore_str json, const char *pattern) {
  const char *line;
  for (int index = 0; (line = get(json, pattern, index)); index++) puts(line);
}

/* Returns the user's next line, which is empty at the end of the input. The next call overwrites it. */
static const char *ask(const char *question) {
  static char *line;
  static size_t capacity;
  fputs(question, stdout);
  fflush(stdout);
  if (getline(&line, &capacity, stdin) < 0) return "";
  line[strcspn(line, "\n")] = '\0';
  return line + strspn(line, " \t");
}

static void confirm(const char *question, agentcore_reply *reply) {
  agentcore_reply_json(reply, str(strcmp(ask(question), "y") == 0 ? "true" : "false"));
}

static void ask_about_project(void *data, agentcore_str review, agentcore_reply *reply) {
  (void)data;
  print_each(review, "/entries/%d/summary");
  confirm("Trust this project? [y/N] ", reply);
}

static void ask_about_call(void *data, agentcore_str decision, agentcore_reply *reply) {
  (void)data;
  print_each(decision, "/reasons/%d/message");
  printf("Allow %s ", get(decision, "/tool", 0));
  fputs(get(decision, "/input", 0), stdout);
  confirm("? [y/N] ", reply);
}

/* Sends the request, and returns the model's reply for the caller to free. */
static char *call_model(FILE *request) {
  char command[sizeof CURL + 16], *reply = NULL;
  size_t capacity = 0;
  snprintf(command, sizeof command, CURL, fileno(request));
  FILE *curl = popen(command, "r");
  require(curl && getdelim(&reply, &capacity, '\0', curl) > 0, "The model gave no reply.");
  require(pclose(curl) == 0, reply);
  return reply;
}

/* `request` is the body of the next request. Each step's messages are written over the "]}" that ends it. */
static void take_turn(const agentcore_session *session, const char *text, FILE *request) {
  char *step;
  check(agentcore_session_prompt(session, str(text), NULL, &step));
  for (;;) {
    const char *part;
    fseek(request, -2, SEEK_END);
    for (int index = 0; (part = get(str(step), "/history/%d", index)); index++) fprintf(request, ",%s", part);
    fputs("]}", request);
    rewind(request);
    if (*(part = get(str(step), "/text", 0))) puts(part);
    print_each(str(step), "/messages/%d");
    bool continues = strcmp(get(str(step), "/status", 0), "continue") == 0;
    agentcore_string_free(step);
    if (!continues) return;
    char *reply = call_model(request);
    check(agentcore_session_answer(session, str(reply), NULL, &step));
    free(reply);
  }
}

int main(void) {
  agentcore_workspace *workspace;
  agentcore_session *session;
  char *start, *instructions;
  check(agentcore_workspace_new_with_consent(str("{\"cwd\": \".\"}"), ask_about_project, NULL, NULL, &workspace));
  check(agentcore_session_new(workspace, str("{\"format\": \"openai-chat\", \"standard_tools\": true}"), &session));
  check(agentcore_session_serve(session, str("approve"), ask_about_call, NULL, NULL));
  check(agentcore_session_start(session, str(""), NULL, &start));
  print_each(str(start), "/messages/%d");

  FILE *request = tmpfile();
  require(request, "A temporary file could not be made.");
  check(agentcore_json_quote(str(get(str(start), "/system", 0)), &instructions));
  fprintf(request, "{\"model\": \"gpt-5.4\", \"tools\": %s, ", get(str(start), "/tools", 0));
  fprintf(request, "\"messages\": [{\"role\": \"system\", \"content\": %s}]}", instructions);
  agentcore_string_free(instructions);
  agentcore_string_free(start);

  for (const char *text = ask("> "); *text; text = ask("> ")) take_turn(session, text, request);
  fclose(request);
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
