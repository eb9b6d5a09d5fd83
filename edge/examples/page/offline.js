// A service worker that keeps a copy of the page and its model, for when there is no network.

const worker = /** @type {any} */ (self);
const CACHE = "tolmach";
const PAGE = ["./", "./index.html", "./page.js"];

worker.oninstall = (/** @type {any} */ event) =>
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(PAGE)));

worker.onactivate = (/** @type {any} */ event) => event.waitUntil(worker.clients.claim());

worker.onfetch = (/** @type {any} */ event) => {
  const path = event.request.url.replace(worker.registration.scope, "./");
  if (PAGE.includes(path) || path.startsWith("./local/")) event.respondWith(load(event.request));
};

/** @param {Request} request */
async function load(request) {
  const cache = await caches.open(CACHE);
  const [kept, fresh] = await Promise.all([cache.match(request), fetch(request).catch(() => undefined)]);
  if (!fresh?.ok) return kept ?? fresh ?? Response.error();
  // With no room for a copy, the page still works online.
  await cache.put(request, fresh.clone()).catch(() => {});
  return fresh;
}
