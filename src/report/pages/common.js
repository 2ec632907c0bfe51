// What all figures share: elements, the theme, and plotly's set-up.
"use strict";

// Both can be read on white and on black.
const BLUE = "#1f8fe0";
const ORANGE = "#e66a00";

const numeral = (value, decimals) => value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "").replace("-", "−");

// Children that are strings become text, so nothing that a user named can be markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// plotly reads some tags in any text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function theme() {
  const { color, backgroundColor } = getComputedStyle(document.body);
  return { ink: color, paper: backgroundColor };
}

const redrawers = [];
const redrawAll = () => redrawers.forEach((redraw) => redraw());

// `start(figure, data)` returns the function that draws it, now and whenever the theme changes.
function drawEach(kind, start) {
  for (const figure of document.querySelectorAll(`figure.${kind}`)) {
    const redraw = start(figure, JSON.parse(figure.querySelector("script").textContent));
    redrawers.push(redraw);
    redraw();
  }
}

// A reaction coordinate's name can be wider than a telephone.
const wrapped = (label) => label.match(/\S.{0,39}(?=\s|$)|\S+/g)?.map(plain).join("<br>");
const axis = (label, more) => ({ title: { text: wrapped(label), font: { size: 13 } }, automargin: true, gridcolor: "#8883", zerolinecolor: "#8888", ...more });

// The buttons are always there, because a finger cannot hover.
function plot(element, traces, layout, buttons = ["zoomIn2d", "zoomOut2d", "pan2d", "zoom2d", "resetScale2d"]) {
  const { ink, paper } = theme();
  element.drawn = Plotly.react(element, traces, {
    width: element.clientWidth,
    height: element.clientHeight,
    font: { family: "system-ui, sans-serif", size: 13, color: ink },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    modebar: { bgcolor: "transparent", color: "#888", activecolor: ink },
    margin: { l: 50, r: 12, t: 32, b: 45 },
    showlegend: false,
    uirevision: true,
    ...layout,
  }, { displayModeBar: true, displaylogo: false, modeBarButtons: [buttons], showTips: false });
  return element.drawn;
}

let themeOnScreen;
addEventListener("beforeprint", () => {
  const root = document.documentElement;
  if (!root.classList.contains("printing")) themeOnScreen = root.dataset.theme;
  root.dataset.theme = "light";
  root.classList.add("printing");
  redrawAll();
});
addEventListener("afterprint", () => {
  const root = document.documentElement;
  if (themeOnScreen) root.dataset.theme = themeOnScreen;
  else delete root.dataset.theme;
  root.classList.remove("printing");
  redrawAll();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
addEventListener("themechange", redrawAll); // from the host of an MCP App
// A telephone changes the window's height as the page scrolls, and so does a chat as it grows.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth || document.body.classList.contains("alone")) redrawAll();
  drawnWidth = innerWidth;
});
