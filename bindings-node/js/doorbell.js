// The operations that wait, and the one native function that wakes them. It keeps the process alive while there are any.
const { native } = require("./native");

/** @type {Map<number, () => void>} */
const waiting = new Map();
/** @type {import("./native").NativeDoorbell | undefined} */
let doorbell;
let lastNumber = 0;

function ring() {
  for (const number of doorbell?.take() ?? []) waiting.get(number)?.();
}

/**
 * From the operation's next step on, `wake` is called whenever another is due. Gives the number to `unwatch` it by.
 * @param {import("./native").NativeOperation} operation
 * @param {() => void} wake
 */
function watch(operation, wake) {
  doorbell ??= new native.Doorbell(ring);
  do lastNumber = (lastNumber + 1) % 2 ** 30;
  while (waiting.has(lastNumber));
  operation.watch(doorbell, lastNumber);
  if (waiting.size === 0) doorbell.hold(true);
  waiting.set(lastNumber, wake);
  return lastNumber;
}

/** @param {number} number */
function unwatch(number) {
  waiting.delete(number);
  if (waiting.size === 0) doorbell?.hold(false);
}

exports.unwatch = unwatch;
exports.watch = watch;
