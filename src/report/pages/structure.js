// The active site and its protein, drawn by 3Dmol. Lengths are in ångström.
"use strict";

const ELEMENT_COLOURS = { ...$3Dmol.elementColors.Jmol, H: 0xdddddd, S: 0xe0c020 };
const CORE_CARBON = 0x2fa84f;
const OTHER_CARBON = 0x909090;
const METAL = 0xb060d0;
const CORNERS = [[0.8, -0.9], [-0.8, -0.9], [0.8, 0.9], [-0.8, 0.9], [0, -1.8], [0, 1.8]];
const SITE_RADIUS = 8; // the most that the first view takes in
const point = ([x, y, z]) => new $3Dmol.Vector3(x / 1000, y / 1000, z / 1000);
const centreOf = (points) => points.reduce((sum, each) => sum.add(each), new $3Dmol.Vector3()).divideScalar(points.length);

// 3Dmol assigns secondary structure as it reads a PDB file. A gap in the numbers ends a chain.
function backboneAsPdb(backbone, origin) {
  let number = 0;
  let carbon = null;
  return backbone.flatMap((values) => {
    const atoms = [0, 3, 6, 9].map((i) => point(values.slice(i, i + 3)).sub(origin));
    number += carbon?.distanceTo(atoms[0]) < 2 ? 1 : 2;
    carbon = atoms[2];
    return ["N", "CA", "C", "O"].map((name, i) =>
      `ATOM  ${`${(4 * number + i) % 1e5}`.padStart(5)}  ${name.padEnd(3)} GLY A${`${number % 1e4}`.padStart(4)}    ` +
      [atoms[i].x, atoms[i].y, atoms[i].z].map((value) => value.toFixed(3).padStart(8)).join("") +
      `  1.00  0.00           ${name[0]}`);
  }).join("\n");
}

// Of evenly spread directions, the one along which the fewest atoms hide each other, and the
// bonds that change look longest. It returns the rotation that makes it the line of sight.
function bestRotation(points, bonds) {
  const N = 300;
  const stride = Math.ceil(points.length / 60);
  const few = points.filter((_, i) => i % stride === 0);
  const pairs = few.flatMap((a, i) => few.slice(0, i).map((b) => a.clone().sub(b)));
  const across = (v, sight) => Math.max(v.lengthSq() - v.dot(sight) ** 2, 0);
  const merit = (sight) =>
    bonds.reduce((sum, v) => sum + across(v, sight) / v.lengthSq(), 0) / Math.max(bonds.length, 1) -
    (2 * pairs.reduce((sum, v) => sum + Math.exp(-across(v, sight)), 0)) / few.length;
  const [sight] = Array.from({ length: N }, (_, i) => {
    const z = (i + 0.5) / N;
    const sight = new $3Dmol.Vector3(Math.sqrt(1 - z * z) * Math.cos(2.4 * i), Math.sqrt(1 - z * z) * Math.sin(2.4 * i), z);
    return [sight, merit(sight)];
  }).reduce((best, each) => (each[1] > best[1] ? each : best));
  const norm = Math.hypot(sight.y, sight.x, 1 + sight.z);
  return [sight.y / norm, -sight.x / norm, 0, (1 + sight.z) / norm];
}

// The atoms, and what is bonded and how long in any frame. It needs no WebGL.
class Site {
  constructor(data) {
    this.data = data;
    this.atoms = data.atoms.map(([symbol, name, residue, inCore, moves, radius, at]) =>
      ({ symbol, name, residue: data.residues[residue], inCore, moves, radius, at }));
    const largest = Math.max(...data.residues.map(({ effect = 0 }) => Math.abs(effect)));
    this.hasEffects = largest > 0;
    this.isLeading = ({ effect }) => Math.abs(effect) > 0.15 * largest;
    // From `neutral` at no effect to the colour of its bar at the largest.
    this.colourOf = (effect, neutral) => {
      if (!effect) return neutral;
      const [full, share] = [parseInt((effect > 0 ? ORANGE : BLUE).slice(1), 16), Math.sqrt(Math.min(Math.abs(effect) / largest, 1))];
      return [16, 8, 0].reduce((sum, shift) => sum + (Math.round((1 - share) * ((neutral >> shift) & 255) + share * ((full >> shift) & 255)) << shift), 0);
    };
    this.core = [...this.atoms.keys()].filter((i) => this.atoms[i].inCore);
    this.origin = centreOf(this.core.map((i) => point(this.atoms[i].at)));
  }

  at(scene, frame) {
    let next = 0;
    const positions = this.atoms.map(({ at, moves }) => point(moves ? at.map((value) => value + frame.shifts[next++]) : at).sub(this.origin));
    const measured = ([a, b]) => ({ a, b, length: positions[a].distanceTo(positions[b]) });
    const changes = scene.changes.map(({ atoms, bonded }) => {
      const bond = measured(atoms);
      return { ...bond, whole: !frame.is_top && bond.length < bonded + 0.12 };
    });
    const stays = ([a, b]) => !changes.some((bond) => (bond.a === a && bond.b === b) || (bond.a === b && bond.b === a));
    const bonds = [...this.data.bonds, ...this.coreBonds(positions)].filter(stays);
    bonds.push(...changes.filter(({ whole }) => whole).map(({ a, b }) => [a, b]));
    return { positions, changes, bonds, contacts: frame.contacts.filter(stays).map(measured) };
  }

  coreBonds(positions) {
    const bonding = this.core.filter((i) => this.atoms[i].radius);
    return bonding.flatMap((a, i) => bonding.slice(0, i)
      .filter((b) => positions[a].distanceTo(positions[b]) < 1.25 * (this.atoms[a].radius + this.atoms[b].radius))
      .map((b) => [a, b]));
  }
}

class Stage {
  // It throws without WebGL.
  constructor(element, site) {
    Object.assign(this, { element, site, labels: [], visible: [] });
    this.viewer = $3Dmol.createViewer(element, { cartoonQuality: 5 });
    this.overlay = element.appendChild(make("div"));
    this.protein = site.data.backbone.length > 3 && this.viewer.addModel(backboneAsPdb(site.data.backbone, site.origin), "pdb");
    this.viewer.setViewChangeCallback(() => this.placeLabels());
    // The wheel scrolls the page until the reader has taken hold of the structure.
    element.addEventListener("wheel", (event) => this.held || event.ctrlKey || event.stopPropagation(), { capture: true });
    element.onpointerleave = () => (this.held = false);
    element.onpointerdown = (event) => (this.held = event);
    element.onpointerup = (event) => Math.hypot(event.pageX - this.held.pageX, event.pageY - this.held.pageY) < 6 && this.pick(event);
  }

  // `shows` says which of protein, residues and contacts are wanted.
  draw(state, shows) {
    const { atoms } = this.site;
    const contacts = shows.contacts ? state.contacts : [];
    const touching = new Set([...this.site.core, ...contacts.map(({ b }) => b)].map((i) => atoms[i].residue));
    for (const residue of this.site.data.residues.filter(this.site.isLeading)) touching.add(residue);
    this.state = state;
    this.visible = [...atoms.keys()].filter((i) => touching.has(atoms[i].residue) || (shows.residues && !atoms[i].residue.is_water));
    this.drawAtoms(touching);
    this.drawProtein(shows.protein);
    this.viewer.removeAllShapes();
    this.drawDashes(state.changes.filter(({ whole }) => !whole), ORANGE, 0.1);
    this.drawDashes(contacts, BLUE, 0.04);
    const length = (className) => ({ a, b, length }) =>
      ({ className, text: numeral(length, 2), anchors: [centreOf([state.positions[a], state.positions[b]])] });
    this.labels = [
      ...state.changes.map(length("change")),
      ...this.residueLabels("residue", (residue) => touching.has(residue)),
      ...contacts.map(length("contact")),
      ...this.residueLabels("residue other", (residue) => !touching.has(residue)),
    ];
    this.writeLabels();
    this.viewer.render();
  }

  drawAtoms(touching) {
    const { atoms } = this.site;
    const specs = new Map(this.visible.map((i, index) => {
      const { symbol, inCore, residue, radius } = atoms[i];
      const color = symbol === "C" ? (inCore ? CORE_CARBON : this.site.colourOf(residue.effect, OTHER_CARBON)) : radius ? ELEMENT_COLOURS[symbol] : METAL;
      const thickness = inCore ? 0.14 : this.site.isLeading(residue) ? 0.16 : touching.has(residue) ? 0.09 : 0.045;
      const ball = !radius ? 0.55 : symbol === "H" ? 0.2 : 0.3;
      const style = { stick: { radius: thickness, color }, ...((inCore || !radius) && { sphere: { radius: ball, color } }) };
      return [i, { index, serial: index, elem: symbol, ...this.state.positions[i], bonds: [], bondOrder: [], color, style }];
    }));
    for (const pair of this.state.bonds.map((pair) => pair.map((i) => specs.get(i))).filter(([a, b]) => a && b))
      pair.forEach((atom, end) => {
        atom.bonds.push(pair[1 - end].index);
        atom.bondOrder.push(1);
      });
    for (const atom of specs.values()) if (!atom.bonds.length) atom.style.sphere ??= { radius: 0.4, color: atom.color };
    if (this.model) this.viewer.removeModel(this.model);
    this.model = this.viewer.addModel();
    this.model.addAtoms([...specs.values()]);
  }

  drawProtein(wanted) {
    const look = wanted && (this.whole ? "solid" : "faint");
    if (!this.protein || look === this.look) return;
    this.look = look;
    const { hasEffects, colourOf, data } = this.site;
    const colorfunc = ({ index }) => (hasEffects ? colourOf(data.backbone[index >> 2][12], 0xcccccc) : 0x8fb0dc);
    const cartoon = { colorfunc, opacity: this.whole ? 1 : 0.55, arrows: true, thickness: 0.25 };
    this.protein.setStyle({}, wanted ? { cartoon } : {});
  }

  drawDashes(pairs, color, radius) {
    if (!pairs.length) return;
    const shape = this.viewer.addShape({ color });
    for (const { a, b } of pairs)
      shape.addDashedCylinder({ start: this.state.positions[a], end: this.state.positions[b], radius, color, dashLength: 0.16, gapLength: 0.13, fromCap: 1, toCap: 1 });
  }

  // Each may be at any heavy atom: best at its residue's middle, but in the core far from the reaction.
  residueLabels(className, wanted) {
    const { atoms, data } = this.site;
    return data.residues.filter((residue) => residue.name && (!residue.is_water || this.site.isLeading(residue)) && wanted(residue)).flatMap((residue) => {
      const own = this.visible.filter((i) => atoms[i].residue === residue && atoms[i].symbol !== "H");
      if (!own.length) return [];
      const points = own.map((i) => this.state.positions[i]);
      const middle = centreOf(points);
      const rank = own.every((i) => atoms[i].inCore) ? (at) => -at.distanceTo(this.centre) : (at) => at.distanceTo(middle);
      const effect = this.site.isLeading(residue) ? ` ${residue.effect > 0 ? "+" : ""}${numeral(residue.effect, 1)}` : "";
      return [{ className, text: residue.name + effect, anchors: points.sort((p, q) => rank(p) - rank(q)) }];
    });
  }

  writeLabels() {
    if (this.picked !== undefined)
      this.labels.unshift({ className: "atom", text: this.site.atoms[this.picked].name, anchors: [this.state.positions[this.picked]] });
    this.overlay.replaceChildren(...this.labels.map((label) => (label.element = make("span", { className: label.className }, label.text))));
    for (const label of this.labels) label.size = [label.element.offsetWidth, label.element.offsetHeight];
  }

  // In the order of their importance, each takes the first free place by an anchor, or is left out.
  placeLabels() {
    if (!this.state) return;
    const frame = this.element.getBoundingClientRect();
    const [, , , , x, y, z, w] = this.viewer.getView();
    const { near, far } = this.viewer.getSlab();
    const isInSlab = (at) => {
      const depth = -at.clone().sub(this.centre).applyQuaternion({ x, y, z, w }).z;
      return depth > near && depth < near + 0.68 * (far - near); // beyond that is fog
    };
    const boxAt = (at, [width, height], [right, down] = [0, 0]) => {
      const spot = this.viewer.modelToScreen(at);
      return new DOMRect(spot.x - scrollX - frame.x + (right - 0.5) * width, spot.y - scrollY - frame.y + (down - 0.5) * height, width, height);
    };
    const { changes, positions } = this.state;
    const taken = changes.flatMap(({ a, b }) => [positions[a], positions[b], centreOf([positions[a], positions[b]])]).map((at) => boxAt(at, [10, 10]));
    const isFree = (box) => box.left > 0 && box.top > 0 && box.right < frame.width && box.bottom < frame.height &&
      !taken.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
    const core = this.site.core.map((i) => boxAt(positions[i], [10, 10]));
    for (const { anchors, size, element, className } of this.labels) {
      const always = (className === "change" && !this.whole) || className === "atom";
      const offsets = [...(className === "contact" ? [[0, 0]] : []), [0, -0.9], [0, 0.9], [0.7, 0], [-0.7, 0], ...(always ? CORNERS : [])];
      if (className === "residue other") taken.push(...core.splice(0)); // or it would seem to name the core
      const places = anchors.filter((at) => always || (!this.whole && isInSlab(at))).flatMap((at) => offsets.map((offset) => boxAt(at, size, offset)));
      const place = places.find(isFree) ?? (always && places[0]);
      element.style.visibility = place ? "" : "hidden";
      if (!place) continue;
      taken.push(place);
      element.style.translate = `${place.x}px ${place.y}px`;
    }
  }

  pick(event) {
    const offsets = this.viewer.modelToScreen(this.visible.map((i) => this.state.positions[i]))
      .map(({ x, y }) => Math.hypot(x - event.pageX, y - event.pageY));
    const least = Math.min(...offsets);
    this.picked = least < 20 ? this.visible[offsets.indexOf(least)] : undefined;
    this.labels = this.labels.filter(({ className }) => className !== "atom");
    this.writeLabels();
    this.placeLabels();
  }

  // On the whole protein, or on a slab through the active site.
  aim(whole, { positions, changes }) {
    const core = this.site.core.map((i) => positions[i]);
    const reacting = changes.flatMap(({ a, b }) => [positions[a], positions[b]]);
    const around = whole ? this.protein.selectedAtoms({}).map(({ x, y, z }) => new $3Dmol.Vector3(x, y, z)) : core;
    const reach = (centre, points) => points.reduce((most, at) => Math.max(most, at.distanceTo(centre)), 1);
    const margin = whole ? 0 : this.site.atoms.length > core.length ? 3 : 1;
    let centre = centreOf(around);
    let radius = reach(centre, around) + margin;
    if (!whole && reacting.length && radius > SITE_RADIUS) {
      centre = centreOf(reacting);
      radius = Math.max(SITE_RADIUS, reach(centre, reacting) + margin);
    }
    if (!whole && this.site.hasEffects) radius = Math.max(radius, 10);
    const inView = core.filter((at) => at.distanceTo(centre) < radius);
    const rotation = bestRotation(inView, changes.map(({ a, b }) => positions[a].clone().sub(positions[b])));
    const CAMERA = 150; // where 3Dmol's stands, with a field of view of 20°
    const [x, y, z, w] = rotation;
    const depths = core.map((at) => -at.clone().sub(centre).applyQuaternion({ x, y, z, w }).z);
    const slab = [Math.min(-0.8 * radius, -6, Math.min(...depths) - 1), Math.max(radius, 1.5 * Math.max(...depths)) + 6];
    Object.assign(this, { whole, centre });
    this.viewer.setSlab(...(!whole && this.protein ? slab : [-3 * radius, 6 * radius]));
    this.viewer.setView([-centre.x, -centre.y, -centre.z, CAMERA - radius / Math.tan(Math.PI / 18), ...rotation]);
  }

  // 3Dmol follows a change of size by itself, but too late for a printer.
  restyle() {
    const [red, green, blue] = theme().paper.match(/\d+/g).map(Number);
    const paper = (red << 16) | (green << 8) | blue;
    if (paper !== this.paper) this.viewer.setBackgroundColor((this.paper = paper));
    if (this.width && this.width !== this.element.clientWidth) this.viewer.resize();
    this.width = this.element.clientWidth;
  }
}
