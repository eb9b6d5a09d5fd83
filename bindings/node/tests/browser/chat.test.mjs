// examples/chat in a real browser, which $CHROMIUM names. It leaves screenshots in $SCREENSHOTS.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { KEY, startVendor } from "../support.mjs";

const ROGUE = process.env.ROGUE;
const bundled = (name) => join(dirname(ROGUE), `tolmach_adapter_${name}.wasm`);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-quic"] });
after(() => browser.close());

/** Starts the application, which may reach this vendor though it is on loopback. */
async function startApplication(t, vendor) {
  const reach = vendor ? ["--private-origin", vendor.url] : [];
  const server = spawn(process.execPath, ["chat/server.js", "--port", "0", ...reach], { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  const [url] = await once(createInterface(server.stdout), "line");
  return url;
}

class User {
  static async visit(t, url, options) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    page.setDefaultTimeout(60_000);
    t.after(async () => {
      await context.close();
      assert.deepEqual(errors, []);
    });
    await page.goto(url);
    return Object.assign(new User(), { page });
  }

  /** Does something, and waits until the page shows the server's answer. */
  async #submit(action) {
    await Promise.all([this.page.waitForResponse((response) => response.request().method() !== "GET"), action()]);
    await this.page.locator("[inert]").waitFor({ state: "detached" });
  }

  upload(file) {
    return this.#submit(() => this.page.locator("#component").setInputFiles(file));
  }

  press(name) {
    return this.#submit(() => this.page.getByRole("button", { name, exact: true }).click());
  }

  async save(fields) {
    for (const [name, text] of Object.entries(fields)) await this.page.locator(`[name="${name}"]`).fill(text);
    await this.press("Save");
  }

  async say(text) {
    await this.page.getByPlaceholder("Message").fill(text);
    await this.page.getByRole("button", { name: "Send" }).click();
  }

  /** The last thing in the conversation, once the answer has ended. */
  async outcome() {
    await this.page.getByRole("button", { name: "Send" }).waitFor();
    return this.text(".turn:last-child");
  }

  async ask(text) {
    await this.say(text);
    return this.outcome();
  }

  text(selector) {
    return this.page.locator(selector).innerText();
  }

  sees(text) {
    return this.page.getByText(text).waitFor();
  }

  screenshot(name) {
    return this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  }
}

test("a user uploads an adapter, approves it, mends its settings and chats", async (t) => {
  const vendor = await startVendor(t);
  const url = await startApplication(t, vendor);
  const user = await User.visit(t, url);
  await user.screenshot("start");

  await user.upload(bundled("openai"));
  assert.match(await user.text("#about"), /^openai \d/);
  assert.match(await user.text("#permissions"), /POST \/chat\/completions/);
  await user.screenshot("review");
  await user.press("Approve");

  await user.save({ base_url: "nowhere", default_model: "small-1" });
  const wrong = await user.page.locator("[aria-invalid=true]").evaluateAll((inputs) => inputs.map(({ name }) => name));
  assert.deepEqual(wrong, ["base_url", "key"]);
  assert.ok(await user.page.getByPlaceholder("Message").isDisabled());
  await user.screenshot("settings");
  await user.save({ base_url: vendor.url, key: KEY });

  await user.say("Why is the sky blue?");
  const first = await vendor.next();
  assert.equal(first.request.headers.authorization, `Bearer ${KEY}`);
  first.say("Air scatters short waves of light far more than long ones,");
  await user.sees("Air scatters short waves");
  first.say(" so blue reaches your eyes from every part of the sky.");
  first.end();
  assert.match(await user.outcome(), /^Air scatters .* of the sky\.$/);

  await user.say("And why are sunsets red?");
  const second = await vendor.next();
  const { model, messages } = JSON.parse(second.body);
  assert.deepEqual([model, ...messages.map(({ role }) => role)], ["small-1", "user", "assistant", "user"]);
  second.say("Low sunlight crosses so much air that");
  await user.sees("Low sunlight");
  await user.screenshot("chat");
  await user.page.getByRole("button", { name: "Stop" }).click();
  await second.closed;
  assert.equal(await user.outcome(), "Stopped.");

  await user.page.reload();
  await user.sees("Air scatters short waves");
  assert.equal(await user.page.locator(".turn").count(), 2);
  assert.ok(!(await (await user.page.request.get(`${url}/adapter`)).text()).includes(KEY));

  const stranger = await User.visit(t, url);
  assert.equal(await (await stranger.page.request.get(`${url}/adapter`)).json(), null);
});

test("a misbehaving adapter fails alone, and gets only what was approved", async (t) => {
  const vendor = await startVendor(t);
  const url = await startApplication(t, vendor);
  const bystander = await User.visit(t, url, { viewport: { width: 390, height: 844 } });
  await bystander.upload(bundled("echo"));
  await bystander.press("Approve");
  await bystander.save({});

  const user = await User.visit(t, url, { colorScheme: "dark" });
  await user.upload(ROGUE);
  const box = (text) => user.page.locator(".permission", { hasText: text }).getByRole("checkbox");
  assert.ok(await box("/etc/hostname").isDisabled());
  assert.ok(!(await box("https://*").isChecked()));
  await user.screenshot("rogue-review");
  await box("POST /**").check();
  await box("leak").check();
  await user.press("Approve");
  await user.save({ base_url: vendor.url, key: KEY });

  await user.say("Show me the key");
  const { request, response } = await vendor.next();
  const markup = "<img src=x onerror=alert(1)>";
  response.end(`${markup} ${request.url}`);
  const shown = await user.outcome();
  assert.ok(request.url.includes(KEY) && shown.startsWith(markup) && !shown.includes(KEY), shown);

  for (const [trick, failure] of [
    ["read_out_of_bounds", /adapter-crashed/],
    ["grow_memory", /memory-exceeded/],
    [{ fetch: { request: "DELETE /account" } }, /denied/],
    [{ repeat: ["delta", 1000] }, /too long/],
  ]) {
    assert.match(await user.ask(JSON.stringify(trick)), failure);
    if (trick.fetch) await user.screenshot("rogue-chat");
  }

  await user.say('{"midway": "spin"}');
  await user.page.locator(".turn:last-child", { hasText: /^word$/ }).waitFor();
  assert.equal(await bystander.ask("Still here"), "Still here");
  await bystander.screenshot("phone");
  await user.press("Remove");
  await user.sees("Choose a .wasm component");
  assert.equal(await bystander.ask("And now"), "And now");
});

test("a file that is no adapter, or is too large, is refused with the reason", async (t) => {
  const user = await User.visit(t, await startApplication(t));
  const file = (buffer) => ({ name: "a.wasm", mimeType: "application/wasm", buffer });
  await user.upload(file(Buffer.from("Hello")));
  assert.match(await user.text("#adapter > .problem"), /not a WebAssembly binary/);
  await user.upload(file(Buffer.alloc(33 << 20)));
  assert.match(await user.text("#adapter > .problem"), /larger than 32 MiB/);
});

test("another site's page is refused", async (t) => {
  const url = await startApplication(t);
  for (const [options, status] of [
    [{ method: "DELETE", headers: { origin: url } }, 200],
    [{ method: "DELETE", headers: { origin: "https://other.example" } }, 403],
    [{ headers: { host: "other.example" } }, 403],
  ]) {
    const [response] = await once(request(`${url}/adapter`, options).end(), "response");
    assert.equal(response.resume().statusCode, status);
  }
});
