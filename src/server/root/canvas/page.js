// Shows the canvas whose number follows the # in the address, and follows its changes.
"use strict";

const POLL_MS = 500;
const PATIENCE_MS = 10000; // for JSROOT, before the picture takes its place
// TeX's commands that have another name in TLatex.
const LATEX = {
  to: "#rightarrow", ell: "ℓ", le: "#leq", ge: "#geq", cdot: "#upoint", quad: "  ",
  mathbf: "#bf", textbf: "#bf", mathit: "#it", textit: "#it",
};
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

// JSROOT hands any text with a backslash to MathJax, which ROOT does not bring.
function withoutTex(text) {
  const inLatex = (_, word) => (Object.hasOwn(LATEX, word) ? LATEX[word] : `#${word}`);
  return text
    .replace(/\\(?:math(?:rm|cal|sf|scr|bb)|text(?:rm)?|[hm]box)\s*\{([^{}]*)\}|\\rm\b|\$/g, "$1")
    .replace(/\\([A-Za-z]+)/g, inLatex)
    .replace(/\\[,;: ]/g, " ")
    .replace(/\\!?/g, "");
}

function without(list, types) {
  const stays = (_, i) => !types.test(list.arr[i]._typename);
  return { ...list, arr: list.arr.filter(stays), opt: list.opt.filter(stays) };
}

// Where JSROOT would not draw the member of a list as ROOT does.
function correct(member, i, list) {
  const type = member?._typename;
  const option = list.opt?.[i] || member?.fOption;
  if (type === "TColor" && !member.fRed && member.fGreen === 1 && !member.fBlue)
    member.fGreen = 254 / 255; // or it becomes the green of CSS, which is half as bright
  if (type === "TRatioPlot") {
    const title = { get: () => member.fLowerGXaxis.fTitle, set() {} }; // or it becomes "x"
    for (const { fHistogram } of member.fLowerPad.fPrimitives.arr)
      if (fHistogram) Object.defineProperty(fHistogram.fXaxis, "fTitle", title);
  }
  if (/^TGraph2D/.test(type) && /\be\d?\b/i.test(option))
    throw Error("it has no option E for a TGraph2D");
  if (list.opt && /lego/i.test(option)) list.opt[i] = `${option} ortho`; // no perspective
  const undrawn = /hist/i.test(option) ? /^TExec|^TF\d/ : /^TExec/;
  if (member?.fFunctions) member.fFunctions = without(member.fFunctions, undrawn);
}

function adapt(thing, seen = new Set()) {
  if (!thing || typeof thing !== "object" || ArrayBuffer.isView(thing) || seen.has(thing)) return;
  seen.add(thing);
  for (const [key, value] of Object.entries(thing)) {
    if (typeof value === "string" && value.includes("\\")) thing[key] = withoutTex(value);
    else if (!Array.isArray(value) || typeof value[0] !== "number") adapt(value, seen);
  }
  if (Array.isArray(thing.arr)) thing.arr.forEach((member, i) => correct(member, i, thing));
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
  const object = JSROOT.parse(await (await fetch(`${canvas.number}.json`)).text());
  Object.assign(JSROOT.gStyle, object.style);
  adapt(object);
  frame.style.setProperty("--shape", object.fCw / object.fCh);
  await JSROOT.draw(frame, object);
  JSROOT.registerForResize(frame);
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

// Curves are as ROOT computed them, and a small pad has its axes too.
const SmallPad = { width: 0, height: 0 };
if (window.JSROOT) Object.assign(JSROOT.settings, { PreferSavedPoints: true, SmallPad });
follow();
