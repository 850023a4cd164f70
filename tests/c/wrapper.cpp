// What agentcore.hpp adds: ownership, lambdas and exceptions. It takes the same options as the C tests.
#undef NDEBUG
#include <poll.h>

#include <agentcore.hpp>
#include <cassert>
#include <thread>

using namespace agentcore;
using Text = std::string_view;

constexpr Text LS = R"({"tool": "Bash", "input": {"command": "ls"}})";
constexpr Text MAKE = R"({"tool": "Bash", "input": {"command": "make"}})";

static bool has(const std::string &json, Text pointer, Text wanted) {
  return json_get(json, pointer).value_or("").find(wanted) != std::string::npos;
}

template <class F>
static bool throws(agentcore_status status, F call) try {
  call();
  return false;
} catch (const Error &error) {
  return error.status() == status && *error.what();
}

static std::string drive(Operation operation) {
  for (;;) {
    if (auto result = operation.step()) return *result;
    pollfd due{operation.fd(), POLLIN, 0};
    assert(poll(&due, 1, 60000) == 1);
  }
}

static void errors_are_exceptions(const Workspace &workspace) {
  auto session = workspace.session();
  Cancel cancel;
  cancel.set();
  assert(throws(AGENTCORE_CANCELLED, [&] { session.call_tool(LS, &cancel); }));
  assert(throws(AGENTCORE_INVALID_INPUT, [] { Workspace broken("{"); }));
  assert(throws(AGENTCORE_UNKNOWN_SKILL, [&] { drive(session.invoke_skill_start("nope")); }));
  auto moved = std::move(session);
  assert(throws(AGENTCORE_INVALID_INPUT, [&] { session.save(); }));
}

static void an_exception_is_the_functions_failure(const Workspace &workspace) {
  auto session = workspace.session();
  auto id = session.on("PreToolUse", [](Text, Reply &reply) {
    reply.allow();
    throw std::runtime_error("boom");
  });
  auto decision = session.authorize(MAKE);
  assert(has(decision, "/behavior", "ask") && has(decision, "/failures/0/message", "boom"));
  session.off(id);
  assert(has(session.call_tool(LS, [](Text, Reply &) { throw 7; }), "/error", "true"));
  assert(has(session.call_tool(LS, [&](Text, Reply &) { session.invoke_skill("nope"); }), "/content/0/text", "nope"));
  assert(has(session.call_tool(LS, [](Text, Reply &) { throw std::runtime_error("\xff"); }), "/error", "true"));
}

static void what_a_lambda_holds_is_destroyed(const Workspace &workspace) {
  auto held = std::make_shared<int>();
  {
    auto session = workspace.session();
    session.on("Stop", [held, unique = std::make_unique<int>()](Text, Reply &) mutable { ++*unique; });
    assert(throws(AGENTCORE_INVALID_INPUT, [&] { session.on("Nope", [held](Text, Reply &) {}); }));
    assert(held.use_count() == 2);
  }
  workspace.off(workspace.on("Stop", [held](Text, Reply &) {}));
  assert(held.use_count() == 1);
}

static void a_deferred_reply_is_sent_or_fails(const Workspace &workspace) {
  auto session = workspace.session();
  std::thread user;
  session.serve("approve", [&](Text, Reply &reply) {
    user = std::thread([later = reply.defer()]() mutable {
      assert(later.is_wanted());
      later.allow();
      later.send();
    });
  });
  assert(has(drive(session.call_tool_start(MAKE, [](Text, Reply &reply) { reply.text("made"); })), "/content", "made"));
  user.join();
  session.on("PreToolUse", [](Text, Reply &reply) { reply.defer().allow(); });
  assert(has(session.authorize(MAKE), "/failures/0/message", "destroyed before it was sent"));
}

static void an_exception_outweighs_a_deferred_yes(const Workspace &workspace) {
  auto session = workspace.session();
  session.serve("approve", [](Text, Reply &reply) {
    auto later = reply.defer();
    later.allow();
    later.send();
    throw std::runtime_error("boom");
  });
  auto result = session.call_tool(MAKE, [](Text, Reply &) { assert(false); });
  assert(has(result, "/decision/behavior", "deny") && has(result, "/decision/reason", "boom"));
}

static void servers_can_be_supplied(const Workspace &workspace) {
  auto session = workspace.session();
  workspace.serve_tools("own", R"([{"name": "a"}])", [](Text call, Reply &reply) { reply.text(*json_get(call, "/tool")); });
  assert(has(session.call_tool(R"({"tool": "mcp__own__a", "input": {}})"), "/content/0/text", "a"));
  auto transport = workspace.attach("own");
  transport.close();
  assert(!transport.receive() && drive(transport.receive_start()).empty());
}

static void a_conversation_ends_with_its_session(const Workspace &workspace) {
  constexpr Text CLOCK = R"({"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "clock", "input": {}}]})";
  std::string reason;
  {
    auto session = workspace.session();
    session.on("SessionEnd", [&](Text event, Reply &) { reason = *json_get(event, "/reason"); });
    session.add_tool(R"({"name": "clock"})", [](Text, Reply &reply) { reply.text("noon"); });
    assert(has(session.start(), "/tools", "clock") && has(session.prompt("What time is it?"), "/status", "continue"));
    Cancel cancel;
    cancel.set();
    assert(throws(AGENTCORE_CANCELLED, [&] { session.answer(CLOCK, &cancel); }));
    assert(has(drive(session.answer_start(CLOCK)), "/status", "waiting"));
    assert(has(session.resolve("1", R"({"approve": true})"), "/calls/0/content/0/text", "noon"));
    assert(!session.question(LS) && has(*session.question(MAKE), "/behavior", "ask") && reason.empty());
  }
  assert(reason == "other");
}

static void consent_is_asked_for_once(Text trusted) {
  std::string options = "{";
  for (std::string key : {"cwd", "home", "managed_dir"}) options += '"' + key + "\": \"" + *json_get(trusted, "/" + key) + "\",";
  options.back() = '}';
  int questions = 0;
  auto agree = [&](Text review, Reply &reply) {
    questions += json_get(review, "/digest").has_value();
    reply.json("true");
  };
  for (int run = 0; run < 2; run++) assert(has(Workspace(options, agree).inventory(), "/trust", "trusted"));
  assert(questions == 1);
  Workspace(options, agree).forget_consent();
}

int main(int, char **arguments) {
  for (auto test : {errors_are_exceptions, an_exception_is_the_functions_failure, what_a_lambda_holds_is_destroyed,
                    a_deferred_reply_is_sent_or_fails, an_exception_outweighs_a_deferred_yes, servers_can_be_supplied,
                    a_conversation_ends_with_its_session}) {
    test(Workspace(arguments[1]));
  }
  consent_is_asked_for_once(arguments[1]);
  auto orphan = Workspace(arguments[1]).session();
  assert(throws(AGENTCORE_CLOSED, [&] { orphan.authorize(LS); }));
}
