// Talks to the host of an MCP App, in JSON-RPC over postMessage.
"use strict";

const host = (() => {
  const waiting = new Map();
  const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  let lastId = 0;

  function request(method, params) {
    send({ id: ++lastId, method, params });
    return new Promise((resolve, reject) => waiting.set(lastId, { resolve, reject }));
  }

  function follow({ theme } = {}) {
    if (!theme) return;
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("themechange"));
  }

  // Data come compressed.
  async function read(uri) {
    const [{ text, blob }] = (await request("resources/read", { uri })).contents;
    if (text !== undefined) return text;
    const letters = atob(blob);
    const bytes = new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  }

  const say = (text) => (document.getElementById("status").textContent = text);
  const run = (code) => document.body.append(Object.assign(document.createElement("script"), { textContent: code }));

  // `show(reply, pictures)` is given the JSON of the tool's result, and its images as URLs.
  async function connect(show) {
    const take = ({ content = [] }) => show(
      JSON.parse(content.find(({ type }) => type === "text").text),
      content.filter(({ type }) => type === "image").map(({ mimeType, data }) => `data:${mimeType};base64,${data}`));
    addEventListener("message", async ({ source, data }) => {
      if (source !== parent || data?.jsonrpc !== "2.0") return;
      const { id, method, params, result, error } = data;
      if (!method) return error ? waiting.get(id)?.reject(Error(error.message)) : waiting.get(id)?.resolve(result);
      if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
      else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
      else if (method === "ui/notifications/host-context-changed") follow(params);
      else if (method === "ui/notifications/tool-result") {
        await (async () => take(params))().catch((error) => say(`This result cannot be shown: ${error.message}`));
        document.documentElement.dataset.shown = "yes";
      }
    });
    addEventListener("click", (event) => {
      const link = event.target.closest?.("a[href^='https:']");
      if (!link) return;
      event.preventDefault();
      request("ui/open-link", { url: link.href }).catch((error) => say(`The link was not opened: ${error.message}`));
    });
    const appInfo = { name: "Retort", version: "1" };
    follow((await request("ui/initialize", { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} })).hostContext);
    send({ method: "ui/notifications/initialized", params: {} });
    // With nothing to show, it takes no room in the chat.
    const sendSize = () => send({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.documentElement.getBoundingClientRect().height) } });
    new ResizeObserver(sendSize).observe(document.documentElement);
    sendSize();
  }

  return { connect, read, run, say };
})();
