// `emit`. When only JavaScript callbacks match, they are called from here with the host's own objects: a call from
// the addon costs several times as much as the callback.
const { Scope, answer, drive, invoke, replyTo } = require("./drive");
const { returned, stringify, threw } = require("./json");
const { native } = require("./native");

/** @typedef {import("./types").Outcome} Outcome */
/** @typedef {Record<string, unknown>} Fields */
/** @typedef {{native: import("./native").NativePlan, callbacks: import("./functions").HostFunction[]}} Plan */
/** @typedef {{field: string | null, common?: Fields, plans: Map<unknown, Plan | null>, shapes: string[][]}} EventPlans */

const MAX_PLANS = 1024;
const MAX_SHAPES = 16;
const SILENT = returned(undefined);

/** @type {Promise<Outcome> | undefined} */
let silence;

/** @param {object} value */
function deepFreeze(value) {
  for (const member of Object.values(value)) if (member && typeof member === "object") deepFreeze(member);
  return Object.freeze(value);
}

/**
 * The outcome of every event on which nothing had a word to say.
 * @param {Plan} plan
 */
function makeSilence(plan) {
  const outcome = JSON.parse(/** @type {string} */ (plan.native.fold([], () => undefined)));
  deepFreeze(outcome);
  return Promise.resolve(outcome);
}

/**
 * Returns true if the fields that have a value are exactly `names`, in that order.
 * @param {Fields} fields
 * @param {string[]} names
 */
function hasShape(fields, names) {
  let count = 0;
  for (const name in fields) {
    const value = fields[name];
    if (value !== undefined && value !== null && name !== names[count++]) return false;
  }
  return count === names.length;
}

/**
 * Throws if the core refuses the names of `fields`. Asking it takes longer than a whole event, so `shapes` remembers
 * the lists of names that it has accepted.
 * @param {string} event
 * @param {Fields} fields
 * @param {string[][]} shapes
 */
function checkFields(event, fields, shapes) {
  for (let position = 0; position < shapes.length; position += 1) if (hasShape(fields, shapes[position])) return;
  const names = Object.keys(fields).filter((name) => fields[name] !== undefined && fields[name] !== null);
  native.checkFields(event, names);
  if (shapes.unshift(names) > MAX_SHAPES) shapes.pop();
}

class Emitter {
  #session;
  #handle;
  #functions;
  #revision = -1;
  /** @type {Map<string, EventPlans>} */
  #events = new Map();

  /**
   * @param {import("./native").NativeSession} session
   * @param {import("./functions").Functions} functions
   */
  constructor(session, functions) {
    this.#session = session;
    this.#handle = session.handle();
    this.#functions = functions;
  }

  /** @param {string} event */
  #plansOf(event) {
    const revision = native.revision(this.#handle);
    if (revision !== this.#revision) {
      this.#revision = revision;
      this.#events.clear();
    }
    let plans = this.#events.get(event);
    if (plans === undefined)
      this.#events.set(event, (plans = { field: native.matcherField(event), plans: new Map(), shapes: [] }));
    return plans;
  }

  /**
   * @param {string} event
   * @param {unknown} subject
   * @param {EventPlans} known
   */
  #plan(event, subject, known) {
    const made = this.#session.plan(event, typeof subject === "string" ? subject : undefined);
    const plan = made && { native: made, callbacks: made.functions().map((number) => this.#functions.get(number)) };
    if (known.plans.size >= MAX_PLANS) known.plans.clear();
    if (made === null || made.isRepeatable()) known.plans.set(subject, plan);
    return plan;
  }

  /**
   * @param {string} event
   * @param {Fields} fields
   * @param {AbortSignal | undefined} signal
   * @returns {Promise<Outcome>}
   */
  emit(event, fields, signal) {
    signal?.throwIfAborted();
    const known = this.#plansOf(event);
    checkFields(event, fields, known.shapes);
    const subject = known.field === null ? undefined : fields[known.field];
    let plan = known.plans.get(subject);
    if (plan === undefined) plan = this.#plan(event, subject, known);
    if (plan === null) return drive(this.#session.emit(event, stringify("fields", fields)), this.#functions, signal);

    const { callbacks } = plan;
    if (callbacks.length > 0) {
      // Spelt out, since V8 copies a second object into a literal three times as fast as it merges two.
      const { session_id, transcript_path, cwd, permission_mode } = (known.common ??= JSON.parse(
        this.#session.commonFields(event),
      ));
      const input = { session_id, transcript_path, cwd, permission_mode, hook_event_name: event, ...fields };
      input.hook_event_name = event;
      const scope = new Scope();
      for (let position = 0; position < callbacks.length; position += 1) {
        let reply;
        try {
          const value = (0, callbacks[position])(input, scope);
          if (value === undefined) continue;
          reply = replyTo(value);
        } catch (error) {
          reply = threw(error);
        }
        const later = callbacks.slice(position + 1).map((callback) => invoke(callback, input, scope));
        return this.#conclude(plan, [...Array(position).fill(SILENT), reply, ...later], fields, signal, scope);
      }
    }
    return (silence ??= makeSilence(plan));
  }

  /**
   * @param {Plan} plan
   * @param {(string | Promise<string>)[]} replies
   * @param {Fields} fields
   * @param {AbortSignal | undefined} signal
   * @param {InstanceType<typeof Scope>} scope
   */
  #conclude(plan, replies, fields, signal, scope) {
    if (replies.every((reply) => typeof reply === "string")) {
      const outcome = plan.native.fold(replies, (name) => JSON.stringify(fields[name]));
      if (outcome !== null) return Promise.resolve(JSON.parse(outcome));
    }
    const operation = plan.native.suspend(stringify("fields", fields));
    replies.forEach((reply, ticket) => answer(operation, ticket, reply));
    return drive(operation, this.#functions, signal, scope);
  }
}

exports.Emitter = Emitter;
