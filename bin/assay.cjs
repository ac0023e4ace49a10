#!/usr/bin/env node
// All that a usual start needs is CommonJS, which Node loads faster. Installing is in the .js files.
const { isBuilt, isRecentNode, tieToLauncher } = require("./checks.cjs");

/** The commands that hooks and programs call all day have a small bundle of their own, which runs on Node 20. */
function isQuick(/** @type {string[]} */ [first = "--help", ...rest]) {
  if (Number.parseInt(process.versions.node, 10) < 20 || rest.includes("--submit")) return false;
  if (["--help", "-h", "help", "--version", "-V"].includes(first)) return rest.length === 0;
  return first === "assign" || (first === "contract" && rest[0] === "check");
}

const bundle = isQuick(process.argv.slice(2)) ? "quick" : "cli";
const isFitNode = bundle === "quick" || isRecentNode(process.version);
const start = () => require(`${__dirname}/../dist/start.cjs`).start(bundle);

tieToLauncher();
try {
  if (isFitNode && isBuilt(bundle)) start();
  else void import("./setup.js").then(({ launchCommand }) => launchCommand(start, isFitNode));
} catch (error) {
  void import("./setup.js").then(({ failToStart }) => failToStart(error));
}
