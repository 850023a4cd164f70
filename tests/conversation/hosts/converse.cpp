// The same as converse.py, through the C++ header.
#include <agentcore.hpp>
#include <stdexcept>

using agentcore::json_get;

int main(int, char **arguments) {
  const std::string script = arguments[2];
  agentcore::Workspace workspace(arguments[1]);
  auto session = workspace.session();
  session.add_tool(json_get(script, "/tool").value(), [&](std::string_view input, agentcore::Reply &reply) {
    auto output = json_get(script, "/outputs/" + json_get(input, "/command").value());
    if (!output) throw std::runtime_error(json_get(script, "/error").value());
    reply.text(*output);
  });

  for (int prompts = 0, replies = 0; auto prompt = json_get(script, "/prompts/" + std::to_string(prompts)); prompts++) {
    auto step = session.prompt(*prompt);
    while (json_get(step, "/status") != "done") {
      auto id = json_get(step, "/pending/0/id");
      step = id ? session.resolve(*id, R"({"approve": true})")
                : session.answer(json_get(script, "/replies/" + std::to_string(replies++)).value());
    }
  }
}
