// Draws a canvas with JSROOT as ROOT itself drew it.
"use strict";

const PATIENCE_MS = 10000; // for JSROOT, before the picture takes its place
// TeX's commands that have another name in TLatex.
const LATEX = {
  to: "#rightarrow", ell: "ℓ", le: "#leq", ge: "#geq", cdot: "#upoint", quad: "  ",
  mathbf: "#bf", textbf: "#bf", mathit: "#it", textit: "#it",
};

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
  if (type === "TF1" && member.fSave.length > 4)
    member.evalPar = () => {
      throw Error("JSROOT now takes the saved points, and does not compile the formula");
    };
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

// JSROOT shows values only while a finger is down, and so under it. They stay if a mouse moves there.
function keepValuesOfTaps(frame) {
  let down;
  frame.onpointerdown = (event) => (down = event);
  frame.onpointerup = ({ pointerType, isPrimary, clientX, clientY }) => {
    if (pointerType !== "touch" || !isPrimary || !down.isPrimary) return;
    if (Math.hypot(clientX - down.clientX, clientY - down.clientY) > 8) return;
    setTimeout(() => document.elementFromPoint(clientX, clientY)?.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY, bubbles: true })), 50);
  };
}

// `text` is its JSON. Its curves are as ROOT computed them, and a small pad has its axes too.
async function drawCanvas(frame, text) {
  Object.assign(JSROOT.settings, { PreferSavedPoints: true, SmallPad: { width: 0, height: 0 } });
  JSROOT.browser.touches ||= navigator.maxTouchPoints > 0; // a laptop's screen too
  keepValuesOfTaps(frame);
  const object = JSROOT.parse(text);
  Object.assign(JSROOT.gStyle, object.style);
  adapt(object);
  frame.style.setProperty("--shape", object.fCw / object.fCh);
  await JSROOT.draw(frame, object);
  JSROOT.registerForResize(frame);
}
