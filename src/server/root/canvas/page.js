// Shows the canvas whose number follows the # in the address, and follows its changes.
"use strict";

const POLL_MS = 500;
const [index, notice, drawing] = ["index", "status", "drawing"].map((id) =>
  document.getElementById(id),
);
let listed = "";
let drawn = ""; // the version of the canvas on show

function list(canvases, chosen) {
  const summary = JSON.stringify([canvases.map((c) => [c.name, c.title]), chosen?.number]);
  if (summary === listed) return; // or a click could fall between two lists
  listed = summary;
  index.replaceChildren(
    ...canvases.map((canvas) => {
      const link = document.createElement("a");
      const title = document.createElement("small");
      title.textContent = canvas.title === canvas.name ? "" : canvas.title;
      link.href = `#${canvas.number}`;
      link.append(canvas.name, title);
      if (canvas === chosen) link.setAttribute("aria-current", "page");
      return link;
    }),
  );
}

async function show(canvas) {
  if ((canvas?.version ?? "") === drawn) return;
  const reply = canvas && (await fetch(`${canvas.number}.json`));
  const object = reply?.ok && JSROOT.parse(await reply.text());
  JSROOT.cleanup(drawing);
  drawn = object ? canvas.version : "";
  if (!object) return;
  document.title = canvas.name;
  await JSROOT.draw(drawing, object);
}

async function refresh() {
  const reply = await fetch("index.json").catch(() => null);
  if (!reply) return "The server has gone; this is the last state.";
  const canvases = reply.ok ? (await reply.json()).canvases : [];
  const wanted = location.hash.slice(1);
  const chosen = wanted ? canvases.find((c) => `${c.number}` === wanted) : canvases.at(-1);
  list(canvases, chosen);
  await show(chosen);
  if (!canvases.length) return "The session has no canvas.";
  return chosen ? "" : "That canvas has been closed.";
}

async function follow() {
  for (;;) {
    notice.textContent = await refresh().catch((error) => `Cannot draw it: ${error.message}`);
    await new Promise((resolve) => {
      setTimeout(resolve, POLL_MS);
      onhashchange = resolve;
    });
  }
}

if (window.JSROOT) {
  JSROOT.registerForResize(drawing);
  follow();
} else {
  notice.textContent = "This ROOT came without JSROOT (js/build/jsroot.js).";
}
