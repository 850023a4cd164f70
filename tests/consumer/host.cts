// The same package from CommonJS. Checked, not run.
import agentcore = require("agentcore");
import adapter = require("agentcore/ai");

const extensions = new adapter.Extensions(new agentcore.Workspace().session(), { pause: false });
const decision: Promise<agentcore.Decision> = extensions.decision({ toolName: "clock", input: {}, toolCallId: "1" });
export = decision;
