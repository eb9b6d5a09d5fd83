// Builds the templates in JavaScript and Python as the manual does, each with a few tricks. That is slow, so they are kept.

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const LANGUAGES = {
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

/** Gives the component's path. */
export async function buildTemplate(language, folder, exec, program) {
  const { source, before, tricks, build } = LANGUAGES[language];
  const cwd = join(folder, language);
  const component = join(cwd, `${language}.wasm`);
  if (existsSync(component)) return component;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await exec(program, ["adapter", "new", language, "--lang", language], { cwd: folder });
  writeFileSync(join(cwd, source), readFileSync(join(cwd, source), "utf8").replace(before, tricks + before));
  await exec("sh", ["-c", build], { cwd });
  return component;
}
