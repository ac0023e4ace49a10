// Exits with 0 if the address gives an answer that is no error. The runner's proxy refuses with one.
const response = await fetch(String(process.argv[2]), { redirect: "manual", signal: AbortSignal.timeout(30_000) });
if (response.status >= 400) throw new Error(`It answered with status ${response.status}.`);
