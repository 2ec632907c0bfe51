// The structure beside its energy profile, with the controls that move both (report/viewer/viewer.h).
"use strict";

const FRAME_MS = 90;

class Viewer {
  constructor(figure, data) {
    this.data = data;
    this.site = new Site(data);
    this.shows = { protein: true, residues: true, contacts: !this.site.hasEffects };
    this.build(figure);
    try {
      this.stage = new Stage(this.picture, this.site);
    } catch {
      this.picture.replaceChildren(make("p", {}, "This browser gives no WebGL, so the structure cannot be drawn."));
    }
    this.choose(0);
    this.stage?.aim(false, this.site.at(this.scene, this.frame));
  }

  build(figure) {
    const { scenes, backbone, atoms, has_qm } = this.data;
    const hasProtein = backbone.length > 3;
    const hasResidues = atoms.length > this.site.core.length;
    const button = (text, onclick) => make("button", { onclick }, text);
    const toggle = (key, text) => make("label", {}, make("input", { type: "checkbox", checked: this.shows[key], name: key, onchange: ({ target }) => {
      this.shows[key] = target.checked;
      this.show();
    } }), ` ${text}`);
    const aim = (whole) => () => {
      this.stage?.aim(whole, this.site.at(this.scene, this.frame));
      this.show();
    };
    const choice = make("select", { ariaLabel: "What is shown", onchange: () => {
      this.choose(choice.selectedIndex);
      this.redraw();
    } }, ...scenes.map(({ title }) => make("option", {}, title)));
    this.marks = make("span", { className: "controls" });
    this.play = button("Play", () => this.setPlaying(!this.timer));
    this.slider = make("input", { type: "range", min: 0, ariaLabel: "Frame", oninput: () => this.go(this.slider.valueAsNumber) });
    this.player = make("div", { className: "controls" }, this.play, this.slider);
    this.picture = make("div", { className: "stage", role: "img", ariaLabel: "The structure" });
    this.curve = make("div", { className: "plot" });
    this.reading = make("output");
    figure.append(
      make("div", { className: "controls" }, scenes.length > 1 ? choice : "", this.marks),
      make("div", { className: "panels" }, this.picture, this.curve),
      this.player,
      this.reading,
      make("div", { className: "controls" },
        button(hasProtein ? "Active site" : "Reset view", aim(false)),
        ...(hasProtein ? [button("Whole protein", aim(true)), toggle("protein", "Cartoon")] : []),
        hasResidues ? toggle("residues", "Near residues") : "",
        toggle("contacts", "Contacts")),
      make("figcaption", {},
        has_qm && hasResidues ? "The QM region has balls and green carbons. " : "",
        this.site.hasEffects ? "Orange residues lower the barrier and blue ones raise it; the numbers are the changes without their charges, in kcal/mol. " : "",
        "Reacting bonds are orange, and hydrogen bonds and bonds to metals blue; their lengths are in Å. ",
        make("span", { className: "screen" }, "Drag to turn, pinch or scroll to zoom, and tap an atom for its name.",
          scenes[0].profile ? " A click on the profile moves the structure there." : "")));
  }

  get frame() {
    return this.scene.frames[this.slider.valueAsNumber];
  }

  choose(index) {
    this.scene = this.data.scenes[index];
    const { frames, profile } = this.scene;
    this.slider.max = frames.length - 1;
    this.slider.value = Math.max(frames.findIndex((frame) => frame.is_top), 0);
    this.player.style.display = frames.length > 1 ? "" : "none";
    this.curve.hidden = !profile;
    this.marks.replaceChildren(...frames.flatMap(({ mark }, i) => (mark ? [make("button", { value: i, onclick: () => this.go(i) }, mark)] : [])));
  }

  // A frame's place on the curve.
  spot({ index }) {
    const { x, y, places } = this.scene.profile;
    if (places.length === x.length && places[index] === x[index]) return { x: x[index], y: y[index] };
    const nearest = x.reduce((best, value, i) => (Math.abs(value - places[index]) < Math.abs(x[best] - places[index]) ? i : best), 0);
    return { x: places[index], y: y[nearest] };
  }

  drawCurve() {
    const { x, y, errors, x_label, y_label } = this.scene.profile;
    const spots = this.scene.frames.map((frame) => this.spot(frame));
    const tops = this.scene.frames.filter((frame) => frame.is_top);
    const dots = (list, marker) => ({ x: list.map((spot) => spot.x), y: list.map((spot) => spot.y), mode: "markers", marker, hoverinfo: "skip" });
    const edge = (sign, more) => ({ x, y: y.map((value, i) => value + sign * Math.min(errors[i] ?? 10, 10)), mode: "lines", line: { width: 0 }, hoverinfo: "skip", ...more });
    const isNew = !this.curve.on;
    plot(this.curve, [
      ...(errors ? [edge(-1), edge(1, { fill: "tonexty", fillcolor: "rgba(31, 143, 224, 0.25)" })] : []),
      { x, y, mode: "lines", line: { color: BLUE }, hoverinfo: "skip" },
      { ...dots(spots, { color: BLUE, size: 5 }), hoverinfo: "text", hovertext: spots.map((spot) => `${numeral(spot.y, 2)} kcal/mol`) },
      { ...dots(tops.map((frame) => this.spot(frame)), { color: ORANGE, size: 10, symbol: "diamond" }) },
      dots([this.spot(this.frame)], { size: 17, symbol: "circle-open", color: theme().ink, line: { width: 2 } }),
    ], {
      xaxis: axis(x_label, { zeroline: false }),
      yaxis: axis(y_label),
      annotations: tops.map((frame) => ({ ...this.spot(frame), text: frame.mark, showarrow: false, yshift: 19 })),
      hovermode: "x",
      hoverdistance: -1,
      uirevision: this.scene.title,
    });
    if (isNew) this.curve.on("plotly_click", ({ points }) => this.go(points[0].pointIndex));
  }

  show() {
    const { frames, profile, title } = this.scene;
    const state = this.site.at(this.scene, this.frame);
    const name = (i) => this.site.atoms[i].name;
    this.stage?.draw(state, this.shows);
    if (profile) this.drawCurve();
    for (const button of this.marks.children) button.ariaPressed = button.value === this.slider.value;
    this.reading.replaceChildren(make("b", {}, this.frame.mark ?? (frames.length > 1 ? `Frame ${this.slider.valueAsNumber + 1} of ${frames.length}` : title)), ...[
      ...(frames.length > 1 ? [title] : []),
      ...(profile ? [`${numeral(this.spot(this.frame).y, 2)} kcal/mol`] : []),
      ...state.changes.map(({ a, b, length }) => `${name(a)} – ${name(b)} ${numeral(length, 2)} Å`),
    ].flatMap((text) => [" · ", make("span", {}, text)]));
  }

  go(index) {
    this.setPlaying(false);
    this.slider.value = index;
    this.show();
  }

  // To and fro.
  setPlaying(playing) {
    let direction = 1;
    clearInterval(this.timer);
    this.play.textContent = playing ? "Pause" : "Play";
    this.timer = playing && setInterval(() => {
      if (!this.scene.frames[this.slider.valueAsNumber + direction]) direction *= -1;
      this.slider.valueAsNumber += direction;
      this.show();
    }, FRAME_MS);
  }

  redraw() {
    this.stage?.restyle();
    this.show();
  }
}

drawEach("viewer", (figure, data) => {
  figure.viewer = new Viewer(figure, data);
  return () => figure.viewer.redraw();
});
