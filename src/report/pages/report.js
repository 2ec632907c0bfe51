const summary = figure.summary;
const byId = (id) => document.getElementById(id);
// Children that are strings become text, so nothing that a user named can be markup.
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

function fill(id, rows) {
  byId(id).append(...rows);
  byId(id).closest("section").hidden &&= !rows.length;
}

// A cell is text, or [text, class].
function table(id, head, rows) {
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => [cell].flat()).map(([text, className = ""]) => make(tag, { className }, text)));
  if (rows.length) fill(id, [...(head ? [row("th", head)] : []), ...rows.map((cells) => row("td", cells))]);
}

function writeText() {
  const number = (value, decimals) => [numeral(value, decimals), "number"];
  const levels = { mlip: "Energy", gibbs_mlip: "Free energy", dft: "DFT energy", gibbs_dft_mlip: "DFT free energy", refined: "Refined energy", gibbs_refined: "Refined free energy" };
  const upper = summary.upper_level?.level;
  const captions = { MEP: "Along the path", MLIP_all: levels.mlip, G_MLIP_all: levels.gibbs_mlip, DFT_all: levels.dft, G_DFT_plus_MLIP_all: levels.gibbs_dft_mlip, REFINED_all: `${levels.refined}, ${upper}`, G_REFINED_all: `${levels.gibbs_refined}, ${upper}` };
  for (const section of document.querySelectorAll("section")) section.hidden = true;
  byId("subject").textContent = [summary.input_file.split("/").pop(), summary.level, upper && `refined to ${upper}`, summary.embedding && `${summary.embedding} embedding`].filter(Boolean).join(" · ");
  Object.assign(byId("verdict"), { textContent: summary.verdict, className: summary.status });
  byId("hint").textContent = summary.hint ? `What to do: ${summary.hint}.` : "";
  const ensemble = summary.ensemble;
  const withError = (value, error) => [numeral(value, 2) + (error === null ? "" : ` ± ${numeral(error, 2)}`), "number"];
  table("ensemble", null, ensemble ? [["Mean barrier, with its standard error (kcal/mol)", withError(ensemble.mean_kcal, ensemble.standard_error_kcal)],
    [`Exponential average at ${ensemble.temperature_k} K (kcal/mol)`, withError(ensemble.exponential_average_kcal, ensemble.exponential_average_error_kcal)]] : []);
  table("conformers", ["Conformer", ["Barrier (kcal/mol)", "number"], ["Change (kcal/mol)", "number"], ""], (ensemble?.conformers ?? []).map((each) =>
    [`${each.number}${each.frame ? ` (frame ${each.frame})` : ""}`, ...(each.problem ? ["", ["✗ failed", "failed"], each.problem] : [number(each.barrier_kcal, 2), number(each.delta_kcal, 2), ""])]));
  const bothWays = summary.pipeline_mode === "tsopt-only";
  const columns = { barrier_kcal: "Barrier", ...(bothWays ? { reverse_barrier_kcal: "Reverse barrier" } : {}), delta_kcal: "Change" };
  const barrier = (tag, name, level) => [tag, name, ...Object.keys(columns).map((key) => number(level[key], 2))];
  table("barriers", ["Step", "", ...Object.values(columns).map((name) => [`${name} (kcal/mol)`, "number"])], [
    ...summary.post_segments.flatMap((step) => Object.keys(levels).filter((key) => step[key]).map((key) => barrier(step.tag, levels[key], step[key]))),
    ...(summary.segments ?? []).filter((step) => step.kind === "seg").map((step) => barrier(step.tag, captions.MEP, step)),
  ]);
  table("activation", ["Step", "", ["ΔH‡ (kcal/mol)", "number"], ["ΔS‡ (cal/mol/K)", "number"]], summary.post_segments.flatMap((step) =>
    ["gibbs_mlip", "gibbs_dft_mlip", "gibbs_refined"].filter((key) => step[key]).map((key) =>
      [step.tag, levels[key], number(step[key].activation_enthalpy_kcal, 2), number(step[key].activation_entropy_cal_per_mol_k, 2)])));
  const states = ["R", "TS", "P"];
  table("distances", ["Step", "Bond", ...states.map((state) => [`${state} (Å)`, "number"])], summary.post_segments.flatMap((step) =>
    [[step.tag, step], [`${step.tag}, refined`, step.refined]].flatMap(([tag, level]) =>
      (level?.reacting_distances ?? []).map((bond) => [tag, `${bond.label} ${bond.change}`, ...states.map((state) => number(bond.angstrom[state], 2))]))));
  fill("diagrams", summary.energy_diagrams.map((diagram, i) => {
    const caption = captions[diagram.name.replace("energy_diagram_", "")];
    return make("figure", {}, make("img", { src: `data:image/png;base64,${figure.images[i]}`, alt: caption }), make("figcaption", {}, caption));
  }).reverse());
  table("checks", null, summary.checks.map((check) => [check.passed ? ["✓ passed", "passed"] : ["✗ failed", "failed"], check.name, check.detail]));
  fill("warnings", figure.warnings.map((text) => make("li", {}, text)));
  const total = (key) => summary.timings.reduce((sum, timing) => sum + timing[key], 0);
  table("timings", ["Stage", ["Seconds", "number"], ["High-level gradients", "number"]],
    [...summary.timings, { stage: "Sum (stages may overlap)", seconds: total("seconds"), gradients: total("gradients") }].map((timing) =>
      [timing.stage + (timing.restored ? " (an earlier run)" : ""), number(timing.seconds, 1), number(timing.gradients, 0)]));
  fill("methods", [summary.methods]);
  fill("references", summary.references.map((source) => make("li", {}, `${source.citation}. `, make("a", { href: `https://doi.org/${source.doi}` }, source.doi))));
}

// Lengths are in picometres.
const atoms = figure.atoms.map(([symbol, layer, moves, radius, label]) => ({ symbol, layer, moves, radius, label }));
const region = [...atoms.keys()].filter((i) => atoms[i].layer === 0);
const elementColours = { H: "#f4f4f4", C: "#555", N: "#3050f8", O: "#e02020", S: "#e0c020", P: "#ff8000", F: "#70c050", Cl: "#20b020" };
const view = { turn: [], scale: 1 };
let scene = figure.scenes[0];

function positionsAt(frame) {
  let next = 0;
  return atoms.map((atom, i) => (atom.moves ? scene.frames[frame].slice(next, (next += 3)) : figure.positions.slice(3 * i, 3 * i + 3)));
}

function regionBonds(positions) {
  return region.flatMap((a, i) => region.slice(0, i).map((b) => {
    const stretch = Math.hypot(...positions[a].map((value, k) => value - positions[b][k])) / (atoms[a].radius + atoms[b].radius);
    const half = stretch > 1.2;
    const across = atoms[a].symbol === "H" || atoms[b].symbol === "H" ? 1.4 : 1.5;
    return stretch < across ? { a, b, half } : null;
  })).filter(Boolean);
}

function drawAtom(atom, [x, y], pixels) {
  const radius = pixels * (12 + 0.25 * atom.radius);
  dot(x, y, radius, elementColours[atom.symbol] ?? "#c070c0");
  Object.assign(pen, { strokeStyle: "#222", lineWidth: 1 });
  pen.stroke();
  targets.push({ x, y, describe: () => atom.label });
}

function draw(width, height) {
  const frame = byId("frame").valueAsNumber;
  const positions = positionsAt(frame);
  const pixels = (view.scale * Math.min(width, height)) / (2 * view.extent);
  const seen = positions.map((position) => {
    const [x, y, z] = view.turn.map((axis) => axis.reduce((sum, value, k) => sum + value * (position[k] - view.centre[k]), 0));
    return [width / 2 + pixels * x, height / 2 - pixels * y, z];
  });
  const things = region.map((i) => ({ depth: seen[i][2], paint: () => drawAtom(atoms[i], seen[i], pixels) }));
  for (const { a, b, half } of regionBonds(positions))
    things.push({ depth: Math.min(seen[a][2], seen[b][2]) - 1, paint() {
      pen.setLineDash(half ? [8 * pixels, 8 * pixels] : []);
      line([seen[a], seen[b]], half ? "#d07000" : "#888", (half ? 8 : 14) * pixels);
      pen.setLineDash([]);
    } });
  for (const [a, b] of byId("surroundings").checked ? figure.bonds : []) {
    const depth = (seen[a][2] + seen[b][2]) / 2;
    const colour = Math.max(atoms[a].layer, atoms[b].layer) === 2 ? [120, 120, 120] : [42, 111, 187];
    things.push({ depth, paint: () => line([seen[a], seen[b]], css(colour, clamp(0.6 - Math.abs(depth) / 1500, 0.08, 1)), 1.2) });
  }
  for (const thing of things.sort((p, q) => p.depth - q.depth)) thing.paint();
  const energy = scene.energies[frame];
  byId("readout").textContent = `Frame ${frame + 1} of ${scene.frames.length}` + (energy === null ? "" : `: ${numeral(energy, 1)} kcal/mol`);
}

function reset() {
  const positions = positionsAt(0);
  const centre = [0, 1, 2].map((k) => region.reduce((sum, i) => sum + positions[i][k], 0) / region.length);
  const extent = 200 + Math.max(...region.map((i) => Math.hypot(...positions[i].map((value, k) => value - centre[k]))));
  Object.assign(view, { centre, extent, scale: 1, turn: [[1, 0, 0], [0, 1, 0], [0, 0, 1]] });
}

// Turns the view in the plane of two of the screen's axes.
function turn(first, second, angle) {
  const [u, v] = [view.turn[first], view.turn[second]];
  view.turn[first] = u.map((value, k) => Math.cos(angle) * value + Math.sin(angle) * v[k]);
  view.turn[second] = v.map((value, k) => Math.cos(angle) * value - Math.sin(angle) * u[k]);
}

function animate() {
  const slider = byId("frame");
  let direction = 1;
  fill("scene", figure.scenes.map((each) => make("option", {}, each.title)));
  slider.max = scene.frames.length - 1;
  const redraw = start({
    title: "Retort report",
    help: "Drag to turn, scroll to zoom, point at an atom for its name.",
    draw,
    reset,
    drag: (dx, dy) => (turn(0, 2, dx / 120), turn(1, 2, -dy / 120)),
    zoom: (factor) => (view.scale = clamp(view.scale * factor, 0.2, 8)),
  });
  const setPlaying = (playing) => (byId("play").textContent = playing ? "Pause" : "Play");
  const isPlaying = () => byId("play").textContent === "Pause";
  byId("play").onclick = () => setPlaying(!isPlaying());
  byId("surroundings").onchange = redraw;
  slider.oninput = () => (setPlaying(false), redraw());
  byId("scene").onchange = () => {
    scene = figure.scenes[byId("scene").selectedIndex];
    Object.assign(slider, { max: scene.frames.length - 1, value: 0 });
    redraw();
  };
  setInterval(() => {
    if (!isPlaying() || !tip.hidden) return;
    if (slider.valueAsNumber + direction < 0 || slider.valueAsNumber + direction > slider.max) direction *= -1;
    slider.valueAsNumber += direction;
    redraw();
  }, 90);
}

writeText();
if (scene) animate();
