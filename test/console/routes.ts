import { globSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import type { Hono } from "hono";
import { ROOT } from "../cli.ts";
import { tempFolder } from "../tasks.ts";

/** The path of every GET route of the console. They are read from the source, since only workerd can run it. */
export function declaredRoutes(base: string): string[] {
  const files = globSync(join(ROOT, "workers/console/**/*.{ts,tsx}"));
  const source = files.map((file) => readFileSync(file, "utf8")).join("");
  const constant = (_: string, name: string) => {
    const value = new RegExp(`const ${name} = "(.*)"`).exec(source)?.[1];
    if (value === undefined) throw new Error(`The path ${name} cannot be read from the source. Spell it out.`);
    return value;
  };
  const inOrg = [...source.matchAll(/\.page\(\s*(?:\[.*?\]|\w+),\s*(.*?),/g)].map(
    ([, path = ""]) =>
      base + (/^["`]/.test(path) ? path.slice(1, -1) : `\${${path}}`).replace(/\$\{(.*?)\}/g, constant),
  );
  if (inOrg.length !== source.split(".page(").length - 1) throw new Error("A page's path cannot be read.");
  return [...inOrg, ...[...source.matchAll(/accountPages\.get\(\s*"(.*?)"/g)].map(([, path = ""]) => path)];
}

/** The path of every POST route, from the router itself. What only workerd has is stubbed, since no route is called. */
export async function registeredActions(): Promise<string[]> {
  const outfile = join(tempFolder(), "routes.cjs");
  await build({
    entryPoints: [join(ROOT, "workers/console/routes.ts")],
    outfile,
    bundle: true,
    platform: "node",
    logLevel: "error",
    plugins: [
      {
        name: "workerd",
        setup(plugin) {
          plugin.onResolve({ filter: /^cloudflare:/ }, ({ path }) => ({ path, namespace: "stub" }));
          plugin.onLoad({ filter: /./, namespace: "stub" }, () => ({ contents: "exports.DurableObject = class {};" }));
          // What is loaded on first use declares no route.
          plugin.onResolve({ filter: /./ }, ({ kind }) => (kind === "dynamic-import" ? { external: true } : null));
        },
      },
    ],
  });
  const { routes } = createRequire(import.meta.url)(outfile).consoleRoutes as Hono;
  return routes.filter(({ method }) => method === "POST").map(({ path }) => path);
}
