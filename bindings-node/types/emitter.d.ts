export { Emitter };
export type Outcome = import("./types").Outcome;
export type Fields = Record<string, unknown>;
export type Plan = {
    native: import("./native").NativePlan;
    callbacks: import("./functions").HostFunction[];
};
export type EventPlans = {
    field: string | null;
    common?: Fields;
    plans: Map<unknown, Plan | null>;
    shapes: string[][];
};
declare class Emitter {
    #private;
    /**
     * @param {import("./native").NativeSession} session
     * @param {import("./functions").Functions} functions
     */
    constructor(session: import("./native").NativeSession, functions: import("./functions").Functions);
    /**
     * @param {string} event
     * @param {Fields} fields
     * @param {AbortSignal | undefined} signal
     * @returns {Promise<Outcome>}
     */
    emit(event: string, fields: Fields, signal: AbortSignal | undefined): Promise<Outcome>;
}
