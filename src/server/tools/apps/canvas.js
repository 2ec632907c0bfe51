// Shows a result's pictures at once, and then puts a live canvas in the place of each.
"use strict";

let jsroot;

async function enliven(place, path) {
  const [folder, picture] = path.split("/").slice(-2);
  const read = (name) => host.read(`ui://retort/canvas/${folder}/${name}`);
  const text = await read(picture.replace(/png$/, "json")).catch((error) => {
    if (!place.firstChild) throw error;
  });
  if (!text) return; // matplotlib's figure, or a very large canvas
  await (jsroot ??= read("jsroot.js").then(host.run));
  const frame = place.appendChild(document.createElement("div"));
  // JSROOT silently leaves out a formula that it may not compile. The browser tells of that a moment later.
  const trouble = new Promise((_, reject) => {
    setTimeout(reject, PATIENCE_MS, Error("JSROOT did not finish"));
    document.onsecuritypolicyviolation = () => reject(Error("it needs more than the chat allows"));
  });
  const drawn = drawCanvas(frame, text).then(() => new Promise((resolve) => setTimeout(resolve, 50)));
  await Promise.race([drawn, trouble]).catch((error) => {
    frame.remove();
    throw error;
  });
  place.querySelector("img")?.remove();
}

host.connect(async ({ canvases = [] }, pictures) => {
  const places = canvases.map(({ name, shown }) => {
    const place = Object.assign(document.createElement("div"), { className: "canvas" });
    const src = shown !== false && pictures.shift();
    if (src) place.append(Object.assign(new Image(), { src, alt: name }));
    return document.getElementById("app").appendChild(place);
  });
  const remarks = [];
  for (const [i, { name, path }] of canvases.entries())
    await enliven(places[i], path).catch((error) => remarks.push(`${name} is not interactive (${error.message}).`));
  host.say(remarks.join(" "));
});
