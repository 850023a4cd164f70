export { Extensions };
export { Stopped };
export { newMessages };
import { Bridge, Stopped, join } from "./bridge";
import type { Decision, Session } from "agentcore";
import type { ModelMessage, Tool } from "ai" with { "resolution-mode": "import" };
export type Steps = {
    experimental_steeringMessages?: ModelMessage[];
    response: {
        messages: ModelMessage[];
    };
}[];
/**
 * A result's `responseMessages`, with what hooks told the model in its place among them. The SDK leaves that out.
 * @param {{steps: Steps | PromiseLike<Steps>, responseMessages: ModelMessage[] | PromiseLike<ModelMessage[]>}} result
 * @returns {Promise<ModelMessage[]>}
 */
declare function newMessages(result: {
    steps: Steps | PromiseLike<Steps>;
    responseMessages: ModelMessage[] | PromiseLike<ModelMessage[]>;
}): Promise<ModelMessage[]>;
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
    decision(toolCall: {
        toolName: string;
        input: unknown;
        toolCallId: string;
    }): Promise<Decision>;
    /**
     * Fires the prompt hooks, and gives the options for one call of `generateText` or `streamText`. It throws `Stopped`
     * if the prompt is blocked, and a `TypeError` for a tool that cannot be gated.
     * @template {{model: unknown, tools?: Record<string, Tool>}} const Options
     * @param {Options} given
     * @returns {Promise<Options>}
     */
    apply<const Options extends {
        model: unknown;
        tools?: Record<string, Tool>;
    }>(given: Options): Promise<Options>;
}
