export { approvedCalls };
export { asJson };
export { contextMessages };
export { historyMessages };
export { join };
export { newMessages };
export { outputOf };
export { promptOf };
export { toModelOutput };
export { withSystem };
export { partsOf };
import type { Fields } from "agentcore";
import type { ModelMessage, UserModelMessage } from "ai" with { "resolution-mode": "import" };
export type Steps = {
    experimental_steeringMessages?: ModelMessage[];
    response: {
        messages: ModelMessage[];
    };
}[];
/** @param {unknown[]} texts */
declare const join: (texts: unknown[]) => string;
/** @param {unknown} value */
declare const asJson: (value: unknown) => any;
/**
 * Lets a tool's output be content blocks, whatever it otherwise returns.
 * @param {Fields} tool
 * @returns {(options: any) => any}
 */
declare const toModelOutput: (tool: Fields) => (options: any) => any;
/**
 * @param {Fields} tool
 * @param {Fields[]} content
 */
declare function outputOf(tool: Fields, content: Fields[]): string | {
    type: string;
    content: Fields[];
};
/**
 * @param {ModelMessage | undefined} message
 * @returns {Fields[]}
 */
declare const partsOf: (message: ModelMessage | undefined) => Fields[];
/**
 * The ids of the calls that a person has just approved. An id that two calls share does not say which was meant.
 * @param {ModelMessage[]} messages
 */
declare function approvedCalls(messages: ModelMessage[]): Set<any>;
/**
 * All that the user has said since the model or a tool last did.
 * @param {ModelMessage[]} messages
 */
declare function promptOf(messages: ModelMessage[]): string | undefined;
/**
 * Returns a user message that has these texts, or none if there are no texts.
 * @param {string[]} texts
 * @returns {UserModelMessage[]}
 */
declare const contextMessages: (texts: string[]) => UserModelMessage[];
/**
 * Returns a step's history as the SDK's messages, without the text `known`, which the host's history already has.
 * @param {Fields[]} history
 * @param {string} [known]
 * @returns {UserModelMessage[]}
 */
declare function historyMessages(history: Fields[], known?: string): UserModelMessage[];
/**
 * @param {any} instructions Text, a system message, or a list of those messages.
 * @param {string} system
 */
declare function withSystem(instructions: any, system: string): string | any[];
/**
 * A result's `responseMessages`, with what hooks told the model in its place among them. The SDK leaves that out.
 * @param {{steps: Steps | PromiseLike<Steps>, responseMessages: ModelMessage[] | PromiseLike<ModelMessage[]>}} result
 * @returns {Promise<ModelMessage[]>}
 */
declare function newMessages(result: {
    steps: Steps | PromiseLike<Steps>;
    responseMessages: ModelMessage[] | PromiseLike<ModelMessage[]>;
}): Promise<ModelMessage[]>;
