export { Extensions };
export { Stopped };
export declare var newMessages: typeof convert.newMessages;
import convert = require("./ai-messages");
import type { Decision, Session } from "agentcore";
import type * as sdk from "ai" with { "resolution-mode": "import" };
export type Run = {
    steering: sdk.Experimental_Steering;
    signal?: AbortSignal;
};
/** A hook blocked the prompt or ended the turn. The message is for the user. */
declare class Stopped extends Error {
    name: string;
}
/** Gives calls of the AI SDK one session's hooks, rules, skills and MCP tools. */
declare class Extensions {
    #private;
    /**
     * @param {Session} session
     * @param {object} [options]
     * @param {(line: string) => unknown} [options.show] Takes text for the user. The default is a process warning.
     * @param {boolean} [options.pause] If false, a call that needs a person goes to the session's `approve`.
     */
    constructor(session: Session, { show, pause }?: {
        show?: (line: string) => unknown;
        pause?: boolean;
    });
    /**
     * What to show the person for an approval request's `toolCall`. Its `input` is what will run.
     * @param {{toolName: string, input: unknown, toolCallId: string}} toolCall
     * @returns {Promise<Decision>}
     */
    decision({ toolName, input, toolCallId }: {
        toolName: string;
        input: unknown;
        toolCallId: string;
    }): Promise<Decision>;
    /**
     * Takes the prompt, and gives the options for one call of `generateText` or `streamText`. It throws `Stopped` if the
     * prompt is blocked, and a `TypeError` for a tool that cannot be gated.
     * @template {{model: unknown, tools?: Record<string, sdk.Tool>}} const Options
     * @param {Options} given
     * @returns {Promise<Options>}
     */
    apply<const Options extends {
        model: unknown;
        tools?: Record<string, sdk.Tool>;
    }>(given: Options): Promise<Options>;
    /**
     * Returns an agent with the settings of this `ToolLoopAgent`, each of whose calls is gated as `apply` would gate it.
     * @template {{settings: object, version: string, id?: string, tools: object, generate: any, stream: any}} Agent
     * @param {Agent} agent
     * @returns {Pick<Agent, "version" | "id" | "tools" | "generate" | "stream">}
     */
    attach<Agent extends {
        settings: object;
        version: string;
        id?: string;
        tools: object;
        generate: any;
        stream: any;
    }>(agent: Agent): Pick<Agent, "version" | "id" | "tools" | "generate" | "stream">;
}
