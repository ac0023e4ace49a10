import { globSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { afterAll, describe, expect, test } from "vitest";
import { addOrg } from "../../../cli/local/database.ts";
import { Client } from "../../../cli/sdk/index.ts";
import { generateSigner } from "../../../core/signing/keys.ts";
import { benchmark } from "../../../test/benchmarks.ts";
import { startFleet } from "../../../test/fleet.ts";
import { serveGit } from "../../../test/git-server.ts";
import { ModelServer } from "../../../test/model-server.ts";
import { running } from "../../../test/scripted-agents.ts";
import { graderThatChecks, writeTask } from "../../../test/tasks.ts";
import { bootTokenOf, type VercelStandIn, type Vm } from "../../../test/vercel.ts";

const servers: { stop(): Promise<void> }[] = [];
afterAll(() => Promise.all(servers.map((server) => server.stop())));

async function start(vars: Record<string, string>) {
  const hosted = await startFleet(vars);
  servers.push(hosted);
  return hosted;
}

/** A script that prints the status of each, in order. */
const fetching = (urls: string[]) =>
  `(async (all) => { for (const url of ${JSON.stringify(urls)}) all.push(await fetch(url).then((reply) => reply.status, () => "failed")); console.log(all.join(" ")) })([])`;
/** As a program would that had got out of its sandbox. */
const reach = (vercel: VercelStandIn, vm: Vm, urls: string[]) =>
  vercel.outputIn(vm, [process.execPath, "-e", fetching(urls)]);

/** The arguments and variables of a process, and of all that it has started. */
function shownBy(pid: string): string {
  const read = (file: string) => {
    try {
      return readFileSync(file, "utf8");
    } catch {
      return "";
    }
  };
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap((file) => read(file).match(/\d+/g) ?? []);
  return [read(`/proc/${pid}/cmdline`), read(`/proc/${pid}/environ`), ...children.map(shownBy)].join();
}

const SCORED = { status: "scored", reward: 1 };
const lostTo = (cause: string) => ({
  status: "no_verdict",
  failure_category: "runner_lost",
  cause: expect.stringContaining(cause),
});

describe.concurrent("microVMs", () => {
  describe("on one deployment", { concurrent: false }, () => {
    const ready = start({ MICROVM_CONCURRENCY: "2", MICROVM_REGISTRIES: "packages.example" });

    test("each trial gets a microVM of its own, within the cap", async ({ expect }) => {
      const { vercel, create, finish } = await ready;
      expect(await finish(await create({ repeats: 3 }))).toMatchObject([SCORED, SCORED, SCORED]);
      expect([vercel.vms.length, vercel.mostAtOnce]).toEqual([3, 2]);
      expect(vercel.vms[0]).toMatchObject({
        request: { persistent: false, image: expect.stringMatching(/^assay-runner:\d+\.\d+/), ports: [] },
        isDeleted: true,
      });
    });

    test("a trial ends once through 429, 5xx, and lost replies to create, to the command, to its input and to stop", async ({
      expect,
    }) => {
      const { vercel, client, create, finish } = await ready;
      const model = await ModelServer.start(running("echo hello > greeting.txt"), { key: "sk-org" });
      servers.push({ stop: () => model.close() });
      vercel.internet.serve("models.example", model.url);
      await client.credentials.put("openai", { kind: "openai", value: "sk-org", url: "https://models.example/v1" });
      const before = vercel.vms.length;
      const failing = { status: 503 };
      // More refusals than a trial has attempts. The SDK itself tries a 5xx three times.
      vercel.faults.create.push(...Array(5).fill({ status: 402 }), { status: 429 }, failing, failing, "lost");
      vercel.faults.command.push("lost");
      vercel.faults.stdin.push("lost", failing);
      vercel.faults.stop.push(failing, "lost");
      expect(await finish(await create({ agent: { name: "reference", model: "gpt-5" } }))).toMatchObject([SCORED]);
      expect(Object.values(vercel.faults).flat()).toEqual([]);
      expect(vercel.vms.slice(before).map(({ commands }) => commands.length)).toEqual([2]);
    });

    test("a task gets the network that it declares, plain HTTP too, and its microVM no private address", async ({
      expect,
    }) => {
      const { vercel, client, create, finish } = await ready;
      const visits: string[] = [];
      const site: RequestListener = ({ headers }, response) => response.end(`${visits.push(headers.host!)}`);
      for (const name of ["deb.example", "other.example"]) vercel.internet.serve(name, site);
      const inside = vercel.internet.serve("inside.example", site, "private");
      const get = (...urls: string[]) => `node -e '${fetching(urls)}'`;
      const urls = ["http://deb.example", "https://deb.example", "https://other.example"];
      const files = {
        "task.toml":
          '[agent]\nnetwork_mode = "allowlist"\nallowed_hosts = ["deb.example"]\n[verifier]\nnetwork_mode = "public"',
        "solution/solve.sh": `${get(...urls)} > seen`,
        "tests/test.sh": graderThatChecks(
          `[ "$(cat seen) $(${get("https://other.example", "http://inside.example")})" = "200 200 failed 200 failed" ]`,
        ),
      };
      await client.uploadTask(writeTask(files, "online"));
      expect(await finish(await create({ tasks: ["online"] }))).toMatchObject([
        { ...SCORED, isolation: { network: { agent: "allowlist", grader: "public" } } },
      ]);
      expect(visits).toEqual(["deb.example", "deb.example", "other.example"]);
      const vm = vercel.vms.at(-1)!;
      expect(await reach(vercel, vm, ["http://other.example", "http://inside.example"])).toBe("200 failed\n");
      expect(vm.firewall.dropped).toEqual([`${inside}:80`]);

      visits.length = 0;
      const [offline] = await finish(await create({ tasks: ["online"], network: "none" }));
      expect([offline!.isolation!.network, visits]).toMatchObject([{ agent: "none", grader: "none" }, []]);
      expect(vercel.vms.at(-1)!.request.networkPolicy).toEqual({ allow: ["assay.example", "packages.example"] });
    });

    test("the boot token is in no process's arguments or variables, and in no log", async ({ expect }) => {
      const { vercel, client, create, finish } = await ready;
      let shown = "";
      vercel.internet.serve("pause.example", (_, response) => {
        shown = shownBy(String(vercel.vms.at(-1)!.commands[0]!.process!.pid));
        response.end();
      });
      await client.uploadTask(
        writeTask({ "solution/solve.sh": `node -e '${fetching(["http://pause.example"])}'` }, "paused"),
      );
      await finish(await create({ tasks: ["paused"], allow_hosts: ["pause.example"] }));
      const vm = vercel.vms.at(-1)!;
      const token = bootTokenOf(vm)!;
      expect([token.startsWith("boot."), shown.includes("runner\0--boot")]).toEqual([true, true]);
      expect(
        [shown, vm.log, JSON.stringify([vm.request, vm.commands[0]!.request])].filter((text) => text.includes(token))
          .length,
      ).toBe(0);
    });

    test("a registry's benchmark is fetched in one", async ({ expect }) => {
      const { vercel, ours, allStopped } = await ready;
      const repository = { folder: `${benchmark().root}/.git`, token: null, root: "/r" };
      const rows = [{ name: "ours", version: "1", tasks: [{ git_url: "http://git.example/r", path: "tasks/a1" }] }];
      vercel.internet.serve("git.example", (request, response) => serveGit(request, response, repository));
      vercel.internet.serve("registry.example", (_, response) => response.end(JSON.stringify(rows)));
      const json = { source: "ours@1", registry: "https://registry.example/registry.json" };
      const { id } = await (await ours.request("/benchmarks", { json })).json();
      const read = async () => (await ours.request(`/benchmarks/${id}`)).json();
      await expect.poll(async () => (await read()).status).not.toBe("fetching");
      expect(await read()).toMatchObject({ failure: null, tasks: [{ name: "a1" }], left_out: [] });
      await allStopped();
    });

    test("a live environment runs in one", async ({ expect }) => {
      const { client, ours, allStopped } = await ready;
      const { name } = await client.uploadTask("examples/templates/pack");
      const { id, tools } = await (await ours.request("/environments/start", { json: { task: name } })).json();
      expect(tools).not.toEqual([]);
      const ended = await (await ours.request(`/environments/${id}/finish`, { json: {} })).json();
      expect(ended).toMatchObject({ status: "scored", result: expect.anything() });
      await allStopped();
    });

    test("a session's turn survives a failed start, and the next finds its work in another", async ({ expect }) => {
      const { vercel, client, ours, allStopped } = await ready;
      const json = { model: "canned", repository_id: "assay-example" };
      const { id } = await (await ours.request("/sessions", { json })).json();
      const play = async (run: string) => {
        const turn = await client.sessions.prompt(id, `\`\`\`canned\n${JSON.stringify([{ run }])}\n\`\`\``);
        return (await client.sessions.finished(id, turn.id)).status;
      };
      vercel.faults.create.push({ status: 402 });
      expect([await play("echo kept > note.txt"), await play("rev note.txt")]).toEqual(["completed", "completed"]);
      expect(await (await ours.request(`/sessions/${id}/events`)).text()).toContain("tpek");
      await allStopped();
    });

    test("a runner that cannot make boxes runs nothing, and the trial says why", async ({ expect }) => {
      const { vercel, create, finish } = await ready;
      vercel.env = { TMPDIR: "/dev/null/tmp" };
      expect(await finish(await create())).toMatchObject([lostTo("The last microVM could not run it")]);
      vercel.env = {};
    });

    test("the firewall opens only what the job needs, the token works once, and a cancel stops it", async ({
      expect,
    }) => {
      const { vercel, ours, client, create, allStopped } = await ready;
      vercel.executes = false;
      await client.credentials.put("openai", { kind: "openai", value: "sk-org", url: "https://models.example/v1" });
      await client.credentials.put("anthropic", { kind: "anthropic", value: "sk-other" });
      const id = await create({
        agent: { name: "reference", model: "gpt-5" },
        allow_hosts: ["docs.example:443", "localhost:443"],
      });
      await expect.poll(() => bootTokenOf(vercel.running[0])).toBeDefined();
      const [vm] = vercel.running;
      expect(vm!.request.networkPolicy).toEqual({
        allow: ["assay.example", "packages.example", "docs.example", "models.example"],
      });
      const [docs, other] = ["docs.example", "other.example"].map((name) =>
        vercel.internet.serve(name, (_, response) => response.end()),
      );
      const urls = ["https://docs.example", "http://docs.example", "https://other.example", `http://${other}`];
      expect(await reach(vercel, vm!, urls)).toBe("200 failed failed failed\n");
      expect(new Set(vm!.firewall.dropped)).toEqual(new Set([`${docs}:80`, "other.example", `${other}:80`]));
      expect(JSON.stringify(vm)).not.toMatch(/sk-org|assay_ours|vercel-test-token/);

      const headers = { authorization: `Bearer ${bootTokenOf(vm)}` };
      const claim = (public_key: string) => ours.request("/runner/boot", { json: { public_key }, headers });
      const [first, second] = [(await generateSigner()).publicKey, (await generateSigner()).publicKey];
      expect(await (await claim(first)).json()).toMatchObject({
        lease: { secrets: ["openai"] },
        hosts: ["docs.example:443", "models.example"],
      });
      expect([(await claim(second)).status, (await claim(first)).status]).toEqual([409, 200]);
      expect((await ours.request("/evaluations", { headers })).status).toBe(401);

      await client.cancel(id);
      await allStopped();
      expect((await claim(first)).status).toBe(409);
    });

    test("the cron stops orphans, and spares live microVMs and other deployments'", async ({ expect }) => {
      const { vercel, client, create, tick, allStopped } = await ready;
      const id = await create();
      await expect.poll(() => vercel.running.length).toBe(1);
      const [live] = vercel.running;
      for (const name of ["a", "b", "c"]) vercel.add({ ...live!.request, name });
      const foreign = vercel.add({ ...live!.request, name: "d", tags: { assay: "another" } });
      await tick();
      expect(vercel.running).toEqual([live, foreign]);
      vercel.halt(foreign);
      await client.cancel(id);
      await allStopped();
    });

    test("a refusal that will not pass ends the trial, and says why", async ({ expect }) => {
      const { vercel, create, finish, pool } = await ready;
      vercel.faults.create.push(...Array(5).fill({ status: 400 }));
      expect(await finish(await create())).toMatchObject([lostTo("Check MICROVM_IMAGE")]);
      expect((await pool()).microvms?.problem).toContain("(400)");
    });
  });

  test("a trial whose microVM dies runs again in another", async ({ expect }) => {
    const { vercel, create, finish, ours } = await start({ LEASE_TTL_MS: "4000" });
    vercel.executes = false;
    const id = await create();
    await expect.poll(() => bootTokenOf(vercel.running[0])).toBeDefined();
    const [vm] = vercel.running;
    vercel.executes = true;
    const claimed = await ours.request("/runner/boot", {
      json: { public_key: (await generateSigner()).publicKey },
      headers: { authorization: `Bearer ${bootTokenOf(vm)}` },
    });
    vercel.halt(vm!);
    expect([claimed.status, await finish(id)]).toMatchObject([200, [SCORED]]);
  });

  test("only an org that the operator names gets one, and another is told how", async ({ expect }) => {
    const { vercel, url, db, create, pool, tick } = await start({ MICROVM_ORGS: "org_other, org_named" });
    vercel.executes = false;
    await db.prepare("insert into orgs (id, slug, name, created_at) values ('org_named', 'named', 'named', 0)").run();
    await addOrg(db, "named", "assay_named");
    const named = new Client({ url, apiKey: "assay_named" });
    await create();
    await tick();
    await named.createEvaluation({ tasks: [(await named.uploadTask(writeTask())).id], agent: { name: "nop" } });
    await expect.poll(() => bootTokenOf(vercel.running[0])).toBeDefined();
    expect((await named.pools.list())[0]).toMatchObject({ running: 1, microvms: { running: 1 }, advice: null });
    const advice = expect.stringMatching(/add org_\w+ to MICROVM_ORGS/);
    expect(await pool()).toMatchObject({ served: false, waiting: 1, microvms: null, advice });
    expect(vercel.vms).toHaveLength(1);
  });

  test.for([
    ["never boots", { MICROVM_BOOT_MS: "200" }, "did not start in time"],
    ["never reports", { MICROVM_TIMEOUT_MS: "200" }, "MICROVM_TIMEOUT_MS"],
  ] as const)(
    "a trial whose microVM %s gets no verdict, and its budget is not spent",
    async ([, vars, cause], { expect }) => {
      const { vercel, create, finish } = await start(vars);
      vercel.executes = false;
      expect(await finish(await create({ max_cost_usd: 1 }))).toMatchObject([lostTo(cause)]);
    },
  );
});
