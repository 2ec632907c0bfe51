// Shows the canvas whose number follows the # in the address, and follows its changes.
"use strict";

const POLL_MS = 500;
const [index, notice, drawing, picture] = ["index", "status", "drawing", "picture"].map((id) =>
  document.getElementById(id),
);
let listed = "";
let drawn = ""; // the version of the canvas on show
let remark = "";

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

function showPicture(canvas, why) {
  if (drawn !== canvas.version) return;
  const image = document.createElement("img");
  image.src = picture.href;
  image.alt = canvas.name;
  drawing.replaceChildren(image);
  remark = why ? `This is only a picture, for ${why}.` : "";
  drawing.dataset.shown = canvas.version;
}

async function draw(canvas, frame) {
  await drawCanvas(frame, await (await fetch(`${canvas.number}.json`)).text());
  if (drawn === canvas.version) drawing.dataset.shown = canvas.version;
}

// It does not wait for the drawing, which may never end. Each has a frame of its own.
function show(canvas) {
  if ((canvas?.version ?? "") === drawn) return;
  drawn = canvas?.version ?? "";
  remark = "";
  const old = drawing.querySelector("div");
  drawing.replaceChildren();
  if (old) JSROOT.cleanup(old);
  picture.hidden = !canvas;
  if (!canvas) return;
  document.title = canvas.name;
  picture.href = `${canvas.number}.png?${canvas.version}`;
  if (canvas.is_picture) return showPicture(canvas);
  if (!window.JSROOT) return showPicture(canvas, "this ROOT came without js/build/jsroot.js");
  const frame = drawing.appendChild(document.createElement("div"));
  const timer = setTimeout(showPicture, PATIENCE_MS, canvas, "JSROOT did not finish");
  draw(canvas, frame)
    .catch((error) => showPicture(canvas, `JSROOT failed (${error.message})`))
    .finally(() => clearTimeout(timer));
}

async function refresh() {
  const reply = await fetch("index.json").catch(() => null);
  if (!reply) return "The server has gone; this is the last state.";
  const canvases = reply.ok ? (await reply.json()).canvases : [];
  const wanted = location.hash.slice(1);
  const chosen = wanted ? canvases.find((c) => `${c.number}` === wanted) : canvases.at(-1);
  list(canvases, chosen);
  show(chosen);
  if (!reply.ok) return "The canvases are gone: their session was reset, closed or lost.";
  if (!canvases.length) return "The session has no canvas.";
  return chosen ? remark : "That canvas has been closed.";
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

follow();
