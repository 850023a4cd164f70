// Preloaded into server-everything, which would listen on every interface. It prints its origin, and ends with its stdin.
const { Server } = require("node:net");

const { listen } = Server.prototype;
const print = console.log;
console.log = () => {};
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => print(`http://127.0.0.1:${this.address().port}`));
};
process.stdin.on("end", () => process.exit()).resume();
