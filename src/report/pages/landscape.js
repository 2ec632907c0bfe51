// The energy over two axes as a surface, or over three as isosurfaces.
"use strict";

drawEach("landscape", (figure, { axes, values, doubtful, label, low, high }) => {
  const solid = axes.length === 3;
  const [nJ, nK = 1] = axes.slice(1).map((each) => each.values.length);
  const grid = values.map((energy, n) => {
    const index = [Math.floor(n / (nJ * nK)), Math.floor(n / nK) % nJ, n % nK];
    return { at: axes.map((each, a) => each.values[index[a]]), energy, doubtful: doubtful[n] };
  });
  const within = (energy) => Math.min(Math.max(energy, low), high);
  const column = (points, a) => points.map(({ at, energy }) => at[a] ?? within(energy));
  const places = (points) => ({ x: column(points, 0), y: column(points, 1), z: column(points, 2) });
  const describe = ({ at, energy, doubtful }) => [
    ...at.map((value, a) => `${axes[a].label}: ${numeral(value, 3)}`),
    `${label}: ${energy === null ? "none" : numeral(energy, 2)}`,
    ...(doubtful ? ["not converged"] : []),
  ].map(plain).join("<br>");
  const dots = (points, marker) => ({ type: "scatter3d", mode: "markers", ...places(points), marker, hoverinfo: "text", hovertext: points.map(describe) });

  const surface = () => ({
    type: "surface",
    x: axes[0].values,
    y: axes[1].values,
    z: axes[1].values.map((_, j) => axes[0].values.map((_, i) => (values[i * nJ + j] === null ? null : within(values[i * nJ + j])))),
    coloraxis: "coloraxis",
    hoverinfo: "text",
    text: axes[1].values.map((_, j) => axes[0].values.map((_, i) => describe(grid[i * nJ + j]))),
  });
  // Three, of which the slider sets the outermost.
  const isosurfaces = (level) => ({
    type: "isosurface",
    ...places(grid),
    value: values.map((energy) => energy ?? 2 * high - low),
    isomin: low + (level - low) / 3,
    isomax: level,
    surface: { count: 3 },
    caps: { x: { show: false }, y: { show: false }, z: { show: false } },
    opacity: 0.35,
    colorscale: "Viridis",
    cmin: low,
    cmax: high,
    showscale: false,
    hovertemplate: "%{text}<extra></extra>",
    text: grid.map(describe),
  });

  const slider = make("input", { type: "range", id: "level", min: 0, max: 200, value: 80, oninput: draw });
  const reading = make("output");
  const element = make("div", { className: "plot" });
  // plotly gives values in three dimensions only to a mouse.
  element.onpointerup = ({ pointerType, target, clientX, clientY }) =>
    pointerType === "touch" && setTimeout(() => target.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY, bubbles: true })), 50);
  const zoomBy = (factor) => () => {
    const { x, y, z } = element.layout.scene.camera.eye;
    Plotly.relayout(element, { "scene.camera.eye": { x: x / factor, y: y / factor, z: z / factor } });
  };
  const buttons = [
    { name: "Zoom in", icon: Plotly.Icons.zoom_plus, click: zoomBy(1.3) },
    { name: "Zoom out", icon: Plotly.Icons.zoom_minus, click: zoomBy(1 / 1.3) },
    "resetCameraLastSave3d",
  ];
  document.title = `${label} over ${axes.map((each) => each.label).join(", ")}`;
  if (solid) figure.append(make("div", { className: "controls" }, make("label", { htmlFor: "level" }, `${label} up to`), slider, reading));
  figure.append(element, make("figcaption", {},
    make("span", { className: "screen" }, "Drag to turn, and point or tap for the values of the nearest grid point."),
    doubtful.includes(true) ? " Orange diamonds did not converge." : "",
    solid && values.includes(null) ? " The surfaces close before a point that has no energy." : ""));

  function draw() {
    const level = solid ? low + (slider.value / slider.max) * (high - low) : Infinity;
    const shown = grid.filter(({ energy }) => energy !== null && energy <= level + 1e-9);
    const sound = shown.filter((point) => !point.doubtful);
    const upright = element.clientWidth < element.clientHeight;
    const away = Math.max(1.2, (1.35 * element.clientHeight) / element.clientWidth);
    const colorbar = { title: { text: plain(label), side: upright ? "top" : "right" }, orientation: upright ? "h" : "v", thickness: 14, len: 0.7, ...(upright && { y: 0 }) };
    const side = ({ label, values }) => axis(label, { gridcolor: "#888", nticks: 6, range: [values[0], values.at(-1)] });
    reading.value = numeral(level, 1);
    plot(element, [
      solid ? isosurfaces(level) : surface(),
      dots(sound, solid ? { size: 4, color: sound.map(({ energy }) => energy), coloraxis: "coloraxis" } : { size: 2.5, color: "#888" }),
      dots(shown.filter((point) => point.doubtful), { size: 5, symbol: "diamond", color: ORANGE }),
    ], {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      coloraxis: { colorscale: "Viridis", cmin: low, cmax: high, colorbar },
      scene: {
        xaxis: side(axes[0]),
        yaxis: side(axes[1]),
        zaxis: side(axes[2] ?? { label, values: [low - 0.02 * (high - low), high + 0.02 * (high - low)] }),
        aspectmode: "cube",
        camera: { eye: { x: -1.2 * away, y: -1.5 * away, z: 0.8 * away } },
      },
    }, buttons);
  }
  return draw;
});
