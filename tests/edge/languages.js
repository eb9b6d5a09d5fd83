// Builds the templates that LANGUAGES names as the manual does, each with a few tricks. That is slow and takes packages
// from registries, so it is a step of its own, and the components are kept.

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { componentIn, exec, LANGUAGES, PROGRAM } from "./build.js";

const TEMPLATES = {
  js: {
    source: "adapter.js",
    before: "  const messages = request.messages.map",
    tricks: `
  const hoard = [];
  const recurse = () => recurse() + 1;
  while (request.model === "spin");
  while (request.model === "hoard") hoard.push(new Uint8Array(1 << 24));
  if (request.model === "recurse") recurse();
`,
    build: "npm install --no-audit --no-fund && npm run build",
  },
  python: {
    source: "adapter.py",
    before: "        return Answer(chat(",
    tricks: `
        hoard = []
        while request.model == "spin":
            pass
        while request.model == "hoard":
            hoard.append(bytearray(1 << 24))
        if request.model == "recurse":
            self.generate(config, request)
`,
    build: `python3 -m venv .venv && .venv/bin/pip install -r requirements.txt &&
      .venv/bin/componentize-py -d wit -w adapter componentize adapter -o python.wasm`,
  },
};

for (const language of LANGUAGES.filter((language) => !existsSync(componentIn(language)))) {
  const { source, before, tricks, build } = TEMPLATES[language];
  const cwd = dirname(componentIn(language));
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(dirname(cwd), { recursive: true });
  await exec(PROGRAM, ["adapter", "new", language, "--lang", language], { cwd: dirname(cwd) });
  const text = readFileSync(join(cwd, source), "utf8");
  if (!text.includes(before)) throw new Error(`${source} has changed: it lacks "${before}"`);
  writeFileSync(join(cwd, source), text.replace(before, tricks + before));
  await exec("sh", ["-c", build], { cwd });
}
