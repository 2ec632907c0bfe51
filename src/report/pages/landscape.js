// The scene fills the cube from -1 to 1, and is painted from back to front.
const solid = figure.axes.length === 3;
const energyAxis = { low: figure.low, high: figure.high, label: figure.label };
const sides = figure.axes.map(({ values, label }) => ({ low: values[0], high: values.at(-1), label }));
if (!solid) sides.push(energyAxis);
const [nI, nJ, nK = 1] = figure.axes.map((axis) => axis.values.length);
const toCube = (side, value) => clamp((2 * (value - side.low)) / (side.high - side.low) - 1, -1, 1);
const mix = (a, b, share) => a.map((value, i) => value + share * (b[i] - value));
const minus = (a, b) => a.map((value, i) => value - b[i]);
let camera, faces = [], shown = [];

function colourOf(energy) {
  const place = ((toCube(energyAxis, energy) + 1) / 2) * (figure.ramp.length - 1);
  const below = Math.min(Math.floor(place), figure.ramp.length - 2);
  return mix(figure.ramp[below], figure.ramp[below + 1], place - below);
}

const nodes = figure.values.map((energy, n) => {
  const index = [Math.floor(n / (nJ * nK)), Math.floor(n / nK) % nJ, n % nK];
  const distances = figure.axes.map((axis, a) => axis.values[index[a]]);
  const describe = () => [
    ...distances.map((distance, a) => `${sides[a].label}: ${numeral(distance, 3)}`),
    `${figure.label}: ${numeral(energy, 2)}`,
    ...(figure.doubtful[n] ? ["not converged"] : []),
  ].join("\n");
  const at = (solid ? distances : [...distances, energy]).map((value, a) => toCube(sides[a], value));
  return energy === null ? null : { energy, at, describe, doubtful: figure.doubtful[n] };
});

// Each cell's corners that are all there; bit 0 of a corner's number steps along the first axis.
function cells() {
  const offsets = [0, 1, 2, 3, 4, 5, 6, 7].slice(0, solid ? 8 : 4).map((c) => (c & 1) * nJ * nK + ((c >> 1) & 1) * nK + (c >> 2));
  const found = [];
  for (let i = 0; i < nI - 1; i++)
    for (let j = 0; j < nJ - 1; j++)
      for (let k = 0; k < Math.max(nK - 1, 1); k++) found.push(offsets.map((offset) => nodes[(i * nJ + j) * nK + k + offset]));
  return found.filter((corners) => corners.every(Boolean));
}

// Cells are cut into facets, so that the colour follows the energy across them.
function surface() {
  const cuts = clamp(Math.round(70 / Math.sqrt(nI * nJ)), 1, 16);
  return cells().flatMap((corners) => {
    const [a, b, c, d] = corners.map(({ at, energy }) => [at[0], at[1], energy]);
    return Array.from({ length: cuts * cuts }, (_, n) => {
      const point = ([u, v]) => {
        const share = ((n % cuts) + u) / cuts;
        return mix(mix(a, b, share), mix(c, d, share), (Math.floor(n / cuts) + v) / cuts);
      };
      const outline = [[0, 0], [1, 0], [1, 1], [0, 1]].map(point).map(([x, y, e]) => [x, y, toCube(energyAxis, e)]);
      return { outline, colour: colourOf(point([0.5, 0.5])[2]), alpha: 1 };
    });
  });
}

// Marching tetrahedra: six to a cell, around its long diagonal.
function isosurface(level, alpha) {
  const crossing = (a, b) => mix(a.at, b.at, (level - a.energy) / (b.energy - a.energy));
  return cells().flatMap((corners) =>
    [[1, 3], [1, 5], [2, 3], [2, 6], [4, 5], [4, 6]].flatMap((pair) => {
      const tetrahedron = [0, ...pair, 7].map((c) => corners[c]);
      const inside = tetrahedron.filter((node) => node.energy <= level);
      const outside = tetrahedron.filter((node) => node.energy > level);
      const outline = inside.flatMap((a, i) => (i === 1 ? [...outside].reverse() : outside).map((b) => crossing(a, b)));
      return outline.length ? [{ outline, colour: colourOf(level), alpha }] : [];
    }),
  );
}

// To [right, down, towards the reader], in pixels.
function project([x, y, z]) {
  const away = x * Math.sin(camera.turn) + y * Math.cos(camera.turn);
  const height = solid ? z : 0.75 * z;
  return [
    camera.x + camera.scale * (x * Math.cos(camera.turn) - y * Math.sin(camera.turn)),
    camera.y - camera.scale * (height * Math.cos(camera.tilt) + away * Math.sin(camera.tilt)),
    camera.scale * (height * Math.sin(camera.tilt) - away * Math.cos(camera.tilt)),
  ];
}

function paintFace({ colour, alpha }, outline) {
  const [u, v] = [minus(outline[1], outline[0]), minus(outline[2], outline[0])];
  const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
  const light = 0.7 + 0.3 * (Math.abs(normal[2]) / Math.hypot(...normal) || 0);
  pen.fillStyle = css(colour.map((channel) => channel * light), alpha);
  trace(outline);
  pen.fill();
  if (alpha === 1) line([...outline, outline[0]], pen.fillStyle, 0.6); // hides the seams
}

function paintNode(node, [x, y]) {
  if (node.doubtful) for (const s of [-4, 4]) line([[x - 4, y - s], [x + 4, y + s]], "#d55e00", 2);
  else dot(x, y, solid ? 3.5 : 1.8, solid ? css(colourOf(node.energy)) : "#222");
  targets.push({ x, y, describe: node.describe });
}

// Numbers go along the outer edge that is lowest on the screen, or leftmost for the upright axis.
function drawSide(a, back) {
  const [b, c] = [(a + 1) % 3, (a + 2) % 3];
  const corner = (along, onB, onC) => project(Object.assign([], { [a]: along, [b]: onB, [c]: onC }));
  const edges = [[-back[b], back[c]], [back[b], -back[c]]];
  const rank = (edge) => (a === 2 ? -corner(0, ...edge)[0] : corner(0, ...edge)[1]);
  const edge = rank(edges[0]) > rank(edges[1]) ? edges[0] : edges[1];
  const [from, middle, to] = [-1, 0, 1].map((along) => corner(along, ...edge));
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const rule = (along, colour) => line([corner(along, ...edges[0]), corner(along, back[b], back[c]), corner(along, ...edges[1])], colour);
  for (const end of [-1, 1]) rule(end, "#999");
  if (length < 60) return;
  let out = [(to[1] - from[1]) / length, (from[0] - to[0]) / length];
  if (out[0] * (middle[0] - camera.x) + out[1] * (middle[1] - camera.y) < 0) out = out.map((value) => -value);
  const marks = ticks(sides[a], length / 55);
  const reach = 10 + (widest(marks.map((mark) => mark.text)) / 2) * Math.abs(out[0]) + 6 * Math.abs(out[1]);
  for (const { value, text } of marks) {
    const along = toCube(sides[a], value);
    const [x, y] = corner(along, ...edge);
    rule(along, "#ddd");
    if (Math.abs(along) < 0.97) write(text, x + reach * out[0], y + reach * out[1]);
  }
  const angle = Math.atan((to[1] - from[1]) / (to[0] - from[0]));
  const away = 2 * reach + 8;
  write(sides[a].label, middle[0] + away * out[0], middle[1] + away * out[1], "center", a === 2 ? -Math.PI / 2 : angle);
}

function drawColourBar(x, top, bottom) {
  const ramp = pen.createLinearGradient(0, bottom, 0, top);
  figure.ramp.forEach((colour, i) => ramp.addColorStop(i / (figure.ramp.length - 1), css(colour)));
  pen.fillStyle = ramp;
  pen.fillRect(x, top, 16, bottom - top);
  const marks = ticks(energyAxis, (bottom - top) / 40);
  for (const { value, text } of marks) write(text, x + 22, bottom - ((toCube(energyAxis, value) + 1) / 2) * (bottom - top), "left");
  write(figure.label, x - 14, (top + bottom) / 2, "center", -Math.PI / 2);
}

function draw(width, height) {
  const room = Math.min(width - 260, height - 90);
  Object.assign(camera, { x: (width - 100) / 2, y: height / 2 - 15, scale: (camera.zoom * room) / (solid ? 3.3 : 3) });
  const back = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((unit) => (project(unit)[2] > 0 ? -1 : 1));
  for (const a of [0, 1, 2]) drawSide(a, back);
  const items = faces.map((face) => {
    const outline = face.outline.map(project);
    return { depth: outline.reduce((sum, point) => sum + point[2], 0) / outline.length, paint: () => paintFace(face, outline) };
  });
  for (const node of shown) {
    const point = project(node.at);
    items.push({ depth: point[2] + 0.05 * camera.scale, paint: () => paintNode(node, point) });
  }
  for (const item of items.sort((p, q) => p.depth - q.depth)) item.paint();
  drawColourBar(width - 85, 0.2 * height, 0.8 * height);
}

// Three nested isosurfaces, of which the slider sets the outermost, and the points within it.
function addLevelSlider(redraw) {
  const [label, slider, reading] = ["label", "input", "output"].map((tag) => document.createElement(tag));
  Object.assign(slider, { type: "range", id: "level", min: 0, max: 200, value: 80 });
  label.append(`${figure.label} up to`, slider, reading);
  document.getElementById("reset").after(label);
  slider.oninput = () => {
    const levelAt = (share) => figure.low + (share * slider.value * (figure.high - figure.low)) / slider.max;
    reading.value = numeral(levelAt(1), 1);
    faces = [...isosurface(levelAt(1), 0.3), ...isosurface(levelAt(2 / 3), 0.4), ...isosurface(levelAt(1 / 3), 0.6)];
    shown = nodes.filter((node) => node && node.energy <= levelAt(1) + 1e-9);
    redraw();
  };
  slider.oninput();
}

if (!solid) [faces, shown] = [surface(), nodes.filter(Boolean)];
const redraw = start({
  title: `${figure.label} over ${figure.axes.map((axis) => axis.label).join(", ")}`,
  help: `Drag to turn, scroll to zoom, point at a dot for values.${figure.doubtful.includes(true) ? " Crosses did not converge." : ""}`,
  draw,
  reset: () => (camera = { turn: 0.6, tilt: 0.5, zoom: 1 }),
  drag(dx, dy) {
    camera.turn += dx / 150;
    camera.tilt = clamp(camera.tilt + dy / 150, -Math.PI / 2, Math.PI / 2);
  },
  zoom: (factor) => (camera.zoom = clamp(camera.zoom * factor, 0.4, 6)),
});
if (solid) addLevelSlider(redraw);
