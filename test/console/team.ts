import { Client } from "../../cli/client/client.ts";
import { Connection } from "../../sandbox-runner/engine/client/connection.ts";
import { openWindow, startBrowser } from "../browser.ts";
import { TestHome } from "../cli.ts";
import { Person } from "../people.ts";

/** The owner of a new org on the server at `url`, with a browser, a client and a terminal. */
export async function startTeam(url: string, email?: string) {
  const [browser, owner] = await Promise.all([startBrowser(), new Person(url, email).signUp()]);
  const apiKey = (await owner.makeKey("owner")).key;
  const [page, home] = [await openWindow(browser, url, owner), new TestHome()];
  const started: ReturnType<TestHome["start"]>[] = [];
  return {
    owner,
    page,
    base: `/app/${owner.org}`,
    client: new Client(new Connection({ url, apiKey })),
    /** Starts the command line. */
    assay: (args: string[], env: object = {}) => {
      const command = home.start(args, { env: { ASSAY_URL: url, ASSAY_API_KEY: apiKey, ...env } });
      started.push(command);
      return command;
    },
    stop: async () => {
      for (const { child } of started) child.kill();
      await Promise.all([browser.close(), ...started.map(({ done }) => done)]);
      await home.remove();
    },
  };
}
