// The same as ../host.py, through the C++ header, and stepwise so that the cases cover that form too.
#include <poll.h>

#include <agentcore.hpp>
#include <iostream>
#include <iterator>

using agentcore::json_get;
using agentcore::json_quote;

static std::string drive(agentcore::Operation operation) {
  for (;;) {
    if (auto result = operation.step()) return *result;
    pollfd due{operation.fd(), POLLIN, 0};
    poll(&due, 1, -1);
  }
}

static std::string take(const agentcore::Session &session, const std::string &step) {
  auto get = [&](const char *pointer) { return json_get(step, pointer).value(); };
  if (get("/op") == "authorize") {
    return drive(session.authorize_start(R"({"tool":)" + json_quote(get("/tool")) + R"(,"input":)" + get("/input") + "}"));
  }
  if (get("/op") == "emit") return drive(session.emit_start(get("/event"), get("/fields")));
  if (get("/op") == "listing") return R"({"text":)" + json_quote(session.skill_listing()) + "}";
  try {
    return drive(session.invoke_skill_start(get("/name"), get("/args"), get("/by")));
  } catch (const agentcore::Error &error) {
    return R"({"error":{"kind":)" + json_quote(error.kind()) + "}}";
  }
}

int main() {
  const std::string request(std::istreambuf_iterator<char>(std::cin), {});
  auto member = [&](const std::string &key) {
    auto value = json_get(request, "/" + key);
    return json_quote(key) + ":" + (value ? json_quote(*value) : "null");
  };
  agentcore::Workspace workspace(R"({"trust":"trusted",)" + member("cwd") + "," + member("home") + "," +
                                 member("managed_dir") + "}");
  auto session = workspace.session("{" + member("mode") + "}");
  session.serve("approve", [](std::string_view, agentcore::Reply &reply) { reply.allow(); });

  std::string results;
  for (int index = 0; auto step = json_get(request, "/steps/" + std::to_string(index)); index++) {
    results += (index ? "," : "") + take(session, *step);
  }
  std::cout << "[" << results << "]\n";
}
