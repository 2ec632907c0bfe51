const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const tip = document.getElementById("tip");
const css = (colour, alpha = 1) => `rgb(${colour.map(Math.round).join(" ")} / ${alpha})`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const numeral = (value, decimals) => value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "").replace("-", "−");

// What the pointer can find in the last drawing: {x, y, describe()}.
let targets = [];

// Multiples of 1, 2 or 5 times a power of ten that cut the range into at most `parts`.
function ticks({ low, high, whole }, parts) {
  const least = Math.abs(high - low) / Math.max(parts, 2);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.max(power * [1, 2, 5, 10].find((m) => m * power >= least * (1 - 1e-9)), whole ? 1 : 0);
  const decimals = clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 20);
  const first = Math.ceil(Math.min(low, high) / step - 1e-6);
  const length = Math.floor(Math.max(low, high) / step + 1e-6) - first + 1;
  return Array.from({ length }, (_, i) => ({ value: (first + i) * step, text: numeral((first + i) * step, decimals) }));
}

function write(text, x, y, align = "center", angle = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  Object.assign(pen, { textAlign: align, textBaseline: "middle", fillStyle: "#111" });
  pen.fillText(text, 0, 0);
  pen.restore();
}

const widest = (texts) => Math.max(0, ...texts.map((text) => pen.measureText(text).width));

function trace(points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function line(points, colour, width = 1) {
  trace(points);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.stroke();
}

function dot(x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

function showTip(event) {
  const distance = (target) => Math.hypot(target.x - event.offsetX, target.y - event.offsetY);
  const nearest = targets.reduce((best, target) => (best && distance(best) < distance(target) ? best : target), null);
  tip.hidden = !nearest || distance(nearest) > 25;
  if (tip.hidden) return;
  tip.textContent = nearest.describe();
  tip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - tip.offsetWidth)}px`;
  tip.style.top = `${clamp(event.clientY + 14, 0, innerHeight - tip.offsetHeight)}px`;
}

// Wires a page up: draw(width, height), drag(dx, dy), zoom(factor, x) and reset(). Returns the
// function that draws it again.
function start(page) {
  const redraw = () => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "14px system-ui, sans-serif";
    tip.hidden = true;
    targets = [];
    page.draw(canvas.clientWidth, canvas.clientHeight);
  };
  const change = (action) => {
    action();
    redraw();
  };
  let last = null;
  canvas.onpointerdown = (event) => (last = event);
  canvas.onpointerleave = () => (tip.hidden = true);
  canvas.onpointermove = (event) => {
    if (event.buttons && last) change(() => page.drag(event.clientX - last.clientX, event.clientY - last.clientY));
    else showTip(event);
    last = event;
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    change(() => page.zoom(1.15 ** -Math.sign(event.deltaY), event.offsetX));
  };
  document.getElementById("reset").onclick = () => change(page.reset);
  document.getElementById("help").textContent = page.help;
  canvas.ariaLabel = document.title = page.title;
  onresize = redraw;
  change(page.reset);
  return redraw;
}
