// The metered Worker, which asks the test after each archive that it writes. The test can act then, or make it fail.
import { env } from "cloudflare:workers";

export * from "./metered-worker.js";
export { default } from "./metered-worker.js";

const bucket = Object.getPrototypeOf(env.BLOBS);
const { put } = bucket;
bucket.put = async function (key, ...rest) {
  const stored = await put.call(this, key, ...rest);
  // `putChecked` takes any other failure for a race that it lost, since the object is there.
  if (key.includes("/archives/") && !(await fetch("https://test.invalid/")).ok)
    throw new Error("No checksum came back.");
  return stored;
};
