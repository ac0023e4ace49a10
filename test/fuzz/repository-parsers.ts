import { auditRepository } from "../../cli/contracts/audit/audit.ts";
import { approvalsFrom } from "../../cli/contracts/check/approval.ts";
import { withBlock } from "../../cli/contracts/compile/block.ts";
import { crates, goModules } from "../../cli/contracts/eval/installed.ts";
import { judgePrompt, MAX_PROMPT_CHARS } from "../../cli/contracts/eval/prompt.ts";
import { Dropped, instructionOf } from "../../cli/contracts/history/commit.ts";
import { dependencyText } from "../../cli/contracts/history/dependencies.ts";
import { passedIn } from "../../cli/contracts/history/guest/reports.mjs";
import { draftContract } from "../../cli/contracts/init/draft.ts";
import { AUTHORING_LIMITS } from "../../cli/contracts/survey/limits.ts";
import { Repository } from "../../cli/contracts/survey/repository.ts";
import { commandsIn, unquote, unwrap } from "../../cli/contracts/survey/shell.ts";
import { namesIn } from "../../cli/task-checks/cheat-input.ts";
import { callsIn, commandsIn as shownCommandsIn } from "../../cli/task-checks/guest/examples.mjs";
import { judgePaths } from "../../core/contracts/judge.ts";
import { MAX_MANIFEST_BYTES, manifestChanges } from "../../core/contracts/manifests.ts";
import { MAX_CONTRACT_BYTES, readContract } from "../../core/contracts/read.ts";
import { weakeningsOf } from "../../core/contracts/weakening/weakening.ts";
import { utf8 } from "../../core/encoding/bytes.ts";
import { describeEnvironment } from "../../core/environments/describe.ts";
import { LIMITS, MiB } from "../../core/limits.ts";
import { excerptOf } from "../../core/pushes/offer.ts";
import { entriesIn, Listing } from "../../sandbox-runner/engine/benchmarks/listing.ts";
import { ignorer } from "../../sandbox-runner/engine/contracts/gitignore.ts";
import { secretsIn } from "../../sandbox-runner/engine/contracts/secrets.ts";
import { missingProgram } from "../../sandbox-runner/engine/environments/missing.ts";
import { changesIn } from "../../sandbox-runner/engine/git/deliver.ts";
import { submoduleUrl } from "../../sandbox-runner/engine/git/fetch.ts";
import { messageFor } from "../../sandbox-runner/jobs/push/message.ts";
import { tempFolder, writeFiles } from "../tasks.ts";
import { demand, type Parser, type Pump } from "./fuzz.ts";

const PATHS = ["src/a.ts", ".env", `${"a/".repeat(10)}${"a".repeat(60)}`];

const CONTRACT = `version: 1
allowed_paths:
  - src/**/*.{ts,tsx}
  - !src/[a-c]?.md # not these
forbidden_paths: [*.pem, ".env"]
approval_gates:
  dependencies: { required: true }
  billing: { paths: [src/billing/**] }
commands:
  test: npm test
  lint: true
environment: { image: "node:22", variables: { A: b }, hosts: [a.example] }
`;
const contract = readContract(utf8(CONTRACT));

const PROJECT = { "package.json": '{"scripts":{"test":"make test"}}', Makefile: "test:\n\tjest\n", "src/a.js": "" };

/** What `contract init` and `contract audit` do, with the input as one of the repository's files. */
const fileOf = (path: string, sample: string, ...pumps: Pump[]): Parser => ({
  pumps,
  samples: [sample],
  most: AUTHORING_LIMITS.fileBytes,
  read(text) {
    const repository = Repository.of({ ...PROJECT, [path]: text });
    draftContract(repository, { sensitive: [] });
    auditRepository(repository, contract);
  },
});

const manifestOf = (path: string, sample: string, ...pumps: Pump[]): Parser => ({
  pumps,
  samples: [sample],
  most: MAX_MANIFEST_BYTES,
  read: (text) => [manifestChanges(path, sample, text), dependencyText(new Map([[path, text]]))],
});

/** As each side of a change in turn. */
const editOf = (path: string, sample: string, ...pumps: Pump[]): Parser => ({
  pumps,
  samples: [sample],
  most: MiB,
  read: (text) =>
    [
      { before: sample, after: text },
      { before: text, after: sample },
    ].map((sides) => weakeningsOf([{ path, ...sides }], () => ["test/a.test.js", "tests/test_a.py"])),
});

const environmentFileOf = (path: string, sample: string, ...pumps: Pump[]): Parser => ({
  pumps,
  samples: [sample],
  most: MiB,
  read: (text) =>
    describeEnvironment({ paths: [path], read: async (name) => (name === path ? utf8(text) : null) }, contract),
});

const reportOf = (format: string, sample: string, ...pumps: Pump[]): Parser => ({
  pumps,
  samples: [sample],
  most: 4 * MiB,
  read: (text) => passedIn(format, text),
});

const PACKAGE =
  '{\n"scripts": {"pretest": "tsc", "test": "npm run unit -- -x", "unit": "jest"},\n"workspaces": ["a/*"],\n"dependencies": {"a": "1"}\n}';
const PYPROJECT =
  '[project]\nversion = "1"\ndependencies = ["a>=1"]\n[tool.hatch.envs.default.scripts]\ntest = "pytest"\n[tool.ruff]\n';

const ID = "a".repeat(40);

let cargoHome: string | undefined;

export const REPOSITORY_PARSERS: Record<string, Parser> = {
  contract: {
    samples: [CONTRACT],
    pumps: [
      ["allowed_paths: s", "a/", ""],
      ['commands:\n  test: a "', "\\", ""],
      ['allowed_paths: "', "{", '"'],
    ],
    most: MAX_CONTRACT_BYTES,
    read: (text) => judgePaths(readContract(utf8(text)), PATHS),
  },
  "JavaScript tests": editOf(
    "a.test.js",
    'describe.skip("a", () => {\n  it.each([1])(`b`, (c) => { // d\n    expect(c, /e"/)\n      .toBe(1); /* f */\n  });\n});\n',
    ["", 'it("§", () => assert(§));\n', ""],
    ["", "expect(", ""],
  ),
  "Python tests": editOf(
    "test_a.py",
    'class TestA:\n  @pytest.mark.xfail\n  def test_b(self):\n    """c"""\n    assert d # e\n',
  ),
  "Rust tests": editOf("a.rs", "#[test]\n#[ignore]\nfn a<'b>() {\n  assert_eq!(r#\"c\"#, 'd');\n}\n", [
    "",
    "#[test]",
    "",
  ]),
  "Java tests": editOf("ATest.java", "class A {\n  @Test\n  void b() {\n    assertThat(c).isTrue();\n  }\n}\n", [
    "",
    "@Test ",
    "",
  ]),
  "a test runner's settings": editOf(
    "jest.config.js",
    'export default { testRegex: "(/test/.*|\\\\.spec)\\\\.jsx?$", testPathIgnorePatterns: ["<rootDir>/a/"] };',
    ["", "{a:", '"b"'],
  ),
  "pytest.ini": editOf("pytest.ini", "[pytest]\naddopts = -m 'not a' --ignore=b\ntestpaths =\n  tests\n"),
  "text with secrets": {
    samples: ["a = 'https://b:c1d2e3@f.dev/'\n-----BEGIN PRIVATE KEY-----\nsecret_access_key = g\n"],
    most: MiB,
    read: (text) => secretsIn("package.json", text),
  },
  "devcontainer.json": environmentFileOf(
    ".devcontainer.json",
    '// ours\n{"image": "a", "remoteEnv": {"A": "${containerEnv:A:b}${localEnv:B}"}, "postCreateCommand": {"a": ["b"]},}',
    ["", "[", ""],
    ['{"image": "a", "onCreateCommand": "', "${localEnv:A:", '"}'],
  ),
  "a toolchain's Dockerfile": environmentFileOf("Dockerfile", "FROM a\nRUN --mount=type=cache b\nCOPY . .\n"),
  packageManager: environmentFileOf(
    "package.json",
    '{"packageManager": "pnpm@9.4.0+sha1.a", "dependencies": {"a": "1"}}',
  ),
  ".gitmodules": {
    samples: ["submodule.a.path\nlib\0submodule.a.url\n../lib.git\0"],
    most: MiB,
    read: (text) => submoduleUrl(text, "lib", "git@example.com:acme/app.git"),
  },
  "a prompt, for a commit's message": {
    samples: ["# Fix it\r\n\nPlease do. [skip ci]\n```\nlog\n```\n- TOKEN=abcdef0123456789"],
    pumps: [["a", "\n ", "a"]],
    most: 100_000,
    read(text) {
      const offer = { task: excerptOf(text), author: "A", ticket_url: null, owner: { kind: "session", id: "s" } };
      const [subject = "", blank] = messageFor(offer as Parameters<typeof messageFor>[0], [], true).split("\n");
      demand(subject.trim() !== "" && blank === "", "a message has a subject of one line");
    },
  },
  "a missing program": {
    samples: ["sh: 1: a: not found\nmake: b: No such file or directory\n"],
    most: LIMITS.outputBytes,
    read: missingProgram,
  },
  prompt: {
    samples: ["Please add the `left-pad` package, but don't edit src/billing/a.ts; leave .env alone.\nThen run tests."],
    pumps: [
      ["a:", " ", "b"],
      ["a", ".", "b"],
    ],
    most: MAX_PROMPT_CHARS,
    read: (text) => judgePrompt(contract, text),
  },
  ".gitignore": {
    samples: ["# built\n/dist/\n**/*a*.log\n!a/**/[a-c]?\\ \n"],
    pumps: [
      ["", "*a", "*b"],
      ["", "**/a/", "b"],
    ],
    most: MiB,
    read: (text) => PATHS.map(ignorer(new Map(Object.entries({ "": text, a: text })))),
  },
  shell: {
    samples: [
      `A=1 uv run --with x python -m pytest "a b" 'c' $(ls) 2>&1 | tee log && \\\n  make # all\ncat <<END\nx\nEND\n`,
    ],
    most: AUTHORING_LIMITS.fileBytes,
    read: (text) => commandsIn(text).map(({ words }) => unwrap(words).map(unquote)),
  },
  "contract block": {
    samples: ["# Notes\r\n```sh\nls\n```\n<!-- assay:contract:begin -->\nold\n<!-- assay:contract:end -->\n"],
    most: AUTHORING_LIMITS.fileBytes,
    read: (text) => withBlock("AGENTS.md", utf8(text), "new"),
  },
  "commit message": {
    samples: [
      "fix(cart): round the total (#12)\n\nSee `a()` at https://example.com/1.\n```js\nx\n```\nSigned-off-by: Role <role@example.com>\n",
    ],
    most: MiB,
    read(text) {
      try {
        instructionOf(text, ["return round(total);"]);
      } catch (error) {
        if (!(error instanceof Dropped)) throw error;
      }
    },
  },
  "AGENTS.md": fileOf(
    "AGENTS.md",
    "# Tests\nNever edit `src/a.js` or [docs](docs/a.md).\n```sh\ncd src\n$ npm test\n```\n\n    make lint\n",
    ["```sh\ncd a\n", "\n", ""],
  ),
  "Cursor rule": fileOf(".cursor/rules/a.mdc", "---\nglobs: **/*.py, *.{a,b}\n---\nAlways use pnpm.\n"),
  "CI workflow": fileOf(
    ".github/workflows/ci.yml",
    "env: { A: npm }\njobs:\n  a:\n    strategy: { matrix: { b: [x] } }\n    steps:\n      - run: |\n          cd src\n          ${{ env.A }} test $A\n",
  ),
  Makefile: fileOf(
    "Makefile",
    "PY := python\n.PHONY: test\ntest lint: build a.o\n\t@$(PY) -m pytest \\\n\t  -q\nbuild:\n\tcc a.c\n",
    ["", "build§:\n", ""],
  ),
  justfile: fileOf("justfile", 'tool := "cargo"\n@test *args: build\n  cargo test {{args}}\nbuild:\n  cargo build\n'),
  "pnpm-workspace.yaml": fileOf("pnpm-workspace.yaml", 'packages:\n  - "a/*"\n  - "!a/{b,c}"\n', [
    ["a: ", "{ ", "a", " }", ""],
  ]),
  "approval scope": {
    samples: ["ci auth, src/{a,b}/**\n!src/c"],
    most: LIMITS.commandChars,
    read(scope) {
      const given = { approveGated: true, approvedBy: "a", approvalReason: "b", approvalScope: [scope] };
      return judgePaths(contract, PATHS, approvalsFrom(given, contract).approvals);
    },
  },
  "audited package.json": fileOf("package.json", PACKAGE),
  "audited pyproject.toml": fileOf("pyproject.toml", PYPROJECT),
  "package.json": manifestOf("package.json", PACKAGE, ['{"', "a", '":{', '"§":1,', '"a":1}}']),
  "pyproject.toml": manifestOf("pyproject.toml", PYPROJECT, ["", "\n", ""]),
  "go.mod": manifestOf("go.mod", "module a\ngo 1.22\nrequire (\n\tb v1 // indirect\n)\n"),
  "setup.cfg": manifestOf("setup.cfg", "[options]\n; note\ninstall_requires =\n  a>=1\n"),
  "go.sum": {
    samples: ["example.com/Some/a v1.2.0+incompatible h1:YQ==\nexample.com/b v0.1.0/go.mod h1:YQ==\n"],
    pumps: [["", "../", "a v1"]],
    most: MAX_MANIFEST_BYTES,
    read: (text) =>
      demand(
        goModules("/go", text).every((path) => path.startsWith("/go/cache/download/")),
        "only the cache is copied",
      ),
  },
  "Cargo.lock": {
    samples: ['[[package]]\r\nname = "Serde_json"\r\nversion = "1.0.0+a"\n[[package]]\nname = "a"\nversion = "1"\n'],
    pumps: [['name = "a"\nversion = "', "/..", '"']],
    most: MAX_MANIFEST_BYTES,
    read(text) {
      if (!cargoHome) writeFiles((cargoHome = tempFolder()), { "registry/index/main/config.json": "{}" });
      const isInside = (path: string) => path.startsWith(`${cargoHome}/registry/`);
      demand(crates(cargoHome, text).every(isInside), "only the registry's cache is copied");
    },
  },
  "git's list of changes": {
    samples: [`:000000 100644 ${ID} ${ID} A\0a.txt\0:160000 000000 ${ID} ${ID} D\0lib\0`],
    pumps: [[":1 1 ", "a", ""]],
    most: MiB,
    read(text) {
      changesIn(text);
      // An agent chooses its files' names, and one may look like a line of git's.
      const path = text.replaceAll("\0", "");
      const [first, second, ...more] = changesIn(`:100644 100644 ${ID} ${ID} M\0${path}\0`.repeat(2));
      demand(first?.path === path && second?.path === path && more.length === 0, "no name hides or forges a change");
    },
  },
  "git's list of files": {
    samples: [`100644 blob ${ID}\ttasks/a b/task.toml\x00160000 commit ${ID}\ttasks/c\0`],
    most: 64 * 1024,
    read(text) {
      const listing = new Listing(entriesIn(text));
      for (const folder of listing.taskFolders("")) listing.neededBy(folder);
      const path = text.replaceAll("\0", "");
      const [entry, ...more] = entriesIn(`100644 blob ${ID}\t${path}\0`);
      demand(entry?.path === path && entry.id === ID && more.length === 0, "no name forges an entry");
    },
  },
  "a task's examples": {
    samples: [
      'expect(double(2, "a)")).toBe([4]);\n`double(3)` returns `6`.\n>>> double(1)\n2\n$ ./tool.sh "a b" -c\nit\'s 1\n```\n',
    ],
    pumps: [
      ["", "double(", ""],
      ["$ tool.sh\n", " ", ""],
    ],
    most: MiB,
    read: (text) => [callsIn(text, "double"), shownCommandsIn(text, "tool.sh")],
  },
  "a solution's exports": {
    samples: [
      "export async function* a() {}\nexport { b, c as $d };\nexport default 1;\nconst e = () => 1;\ndef f():\n",
    ],
    pumps: [
      ["export function", " ", "("],
      ["export {", "a", "-}"],
      ["", "export {\n", ""],
    ],
    most: MiB,
    read(text) {
      const { exports, functions } = namesIn(text);
      demand(
        [...exports, ...functions].every((name) => /^[\w$]+$/.test(name)),
        "a cheat learns only names",
      );
    },
  },
  "JUnit report": reportOf(
    "junit",
    '<testsuite name="s">\n<!-- a --><testcase classname="test" name="a&gt;&#49;"/>\n<testcase name="b"><error><![CDATA[x]]></error></testcase>\n</testsuite>',
    ["", "<!--", ""],
  ),
  "TAP report": reportOf("tap", "# Subtest: s\n    ok 1 - a # SKIP\n      ---\n      a: 1\n      ...\nnot ok 1 - s\n", [
    "",
    "ok § #\n",
    "",
  ]),
  "Jest report": reportOf(
    "jest",
    '{"testResults":[{"name":"/app/a.js","assertionResults":[\n{"fullName":"a","status":"passed"},\n{"fullName":"b"}]}]}',
  ),
  "Go report": reportOf("go", '{"Action":"pass","Package":"p","Test":"TestA"}\nok p\n'),
  "Cargo report": reportOf("cargo", "     Running tests/a.rs (x)\ntest m::a - should panic ... ok\n"),
};
