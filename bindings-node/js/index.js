const { allow, ask, deny } = require("./answers");
const { version } = require("./native");
const { Session } = require("./session");
const { Transport } = require("./transport");
const { Workspace } = require("./workspace");

exports.Session = Session;
exports.Transport = Transport;
exports.Workspace = Workspace;
exports.allow = allow;
exports.ask = ask;
exports.deny = deny;
exports.version = version;
