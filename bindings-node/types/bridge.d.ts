export { Bridge };
export { Stopped };
export { join };
import type { Decision, Fields, Session } from "agentcore";
export type Call = {
    toolName: string;
    input: any;
    toolCallId: string;
};
/** A hook blocked the prompt. The message is for the user. */
declare class Stopped extends Error {
    name: string;
}
/** @param {unknown[]} texts */
declare const join: (texts: unknown[]) => string;
/** One conversation's turns. */
declare class Bridge {
    #private;
    /** True from when a hook ends the turn until the next prompt. */
    isStopped: boolean;
    /** Why, for the user. */
    stopReason: string;
    /**
     * @param {Session} session
     * @param {(line: string) => unknown} show
     * @param {boolean} pause
     */
    constructor(session: Session, show: (line: string) => unknown, pause: boolean);
    /** What hooks have said for the model since it was last taken. */
    takeContext(): string;
    /** @param {string} context What could not be delivered, to go with the next message to the model. */
    keepContext(context: string): void;
    instructions(): string;
    /**
     * Opens a turn, or throws `Stopped` if the prompt must be dropped.
     * @param {string} prompt
     * @param {boolean} hasHistory
     * @param {AbortSignal} [signal]
     */
    submit(prompt: string, hasHistory: boolean, signal?: AbortSignal): Promise<void>;
    /**
     * @param {Call} call
     * @param {AbortSignal} [signal]
     */
    decision({ toolName, input, toolCallId }: Call, signal?: AbortSignal): Promise<Decision>;
    /**
     * The decision to put to a person, if the framework must pause.
     * @param {Call} call
     * @param {boolean} insist Ask about an allowed call too.
     * @param {AbortSignal} [signal]
     */
    question(call: Call, insist: boolean, signal?: AbortSignal): Promise<Decision | undefined>;
    /**
     * Passes the gate, runs the tool and fires the after-hooks. It throws the tool's own error, or a refusal.
     * @param {Call} call
     * @param {((input: any) => Promise<unknown>) | undefined} execute Without it, the tool is the session's.
     * @param {{approved: boolean, signal?: AbortSignal}} options
     * @returns {Promise<{output: unknown} | {content: Fields[]}>} The tool's own output, if that stands.
     */
    call({ toolName, input, toolCallId }: Call, execute: ((input: any) => Promise<unknown>) | undefined, options: {
        approved: boolean;
        signal?: AbortSignal;
    }): Promise<{
        output: unknown;
    } | {
        content: Fields[];
    }>;
    /**
     * Fires Stop. If the turn must go on, what to tell the model joins the context.
     * @param {string} answer
     * @param {AbortSignal} [signal]
     */
    stop(answer: string, signal?: AbortSignal): Promise<boolean>;
}
