const points = figure.values.map((y, x) => ({ x, y }));
let view, frame;

// The energy axis follows the points in view, so that zooming in shows a flat stretch's detail.
function energyAxis() {
  if (view.low === figure.x.low && view.high === figure.x.high) return figure.y;
  const seen = points.filter(({ x }) => (x - view.low) * (x - view.high) <= 0);
  const low = seen.reduce((least, { y }) => Math.min(least, y), Infinity);
  const high = seen.reduce((most, { y }) => Math.max(most, y), -Infinity);
  const spare = 0.06 * (high - low);
  return spare > 1e-13 * Math.abs(high) ? { low: low - spare, high: high + spare } : figure.y;
}

function drawPoint(point, [x, y], radius) {
  if (x < frame.left || x > frame.right) return;
  if (radius) dot(x, y, radius, css(figure.colour));
  targets.push({ x, y, describe: () => `${figure.x.label}: ${point.x}\n${figure.y.label}: ${numeral(point.y, 6)}` });
}

function draw(width, height) {
  const energy = energyAxis();
  const yTicks = ticks(energy, height / 70);
  frame = { left: 55 + widest(yTicks.map((tick) => tick.text)), right: width - 30 };
  const [top, bottom] = [20, height - 60];
  const toX = (x) => frame.left + ((x - view.low) / (view.high - view.low)) * (frame.right - frame.left);
  const toY = (y) => bottom - ((y - energy.low) / (energy.high - energy.low)) * (bottom - top);
  const place = (point) => [toX(point.x), toY(point.y)];
  for (const { value, text } of ticks(view, (frame.right - frame.left) / 80)) {
    line([[toX(value), top], [toX(value), bottom]], "#eee");
    write(text, toX(value), bottom + 15);
  }
  for (const { value, text } of yTicks) {
    line([[frame.left, toY(value)], [frame.right, toY(value)]], "#eee");
    write(text, frame.left - 8, toY(value), "right");
  }
  write(figure.x.label, (frame.left + frame.right) / 2, bottom + 42);
  write(figure.y.label, 20, (top + bottom) / 2, "center", -Math.PI / 2);
  line([[frame.left, top], [frame.right, top], [frame.right, bottom], [frame.left, bottom], [frame.left, top]], "#111");
  pen.clip();
  const magnified = (figure.x.high - figure.x.low) / (view.high - view.low);
  line(points.map(place), css(figure.colour), 2);
  for (const point of points) drawPoint(point, place(point), points.length < 150 * magnified ? 3.5 : 0);
}

const valuePerPixel = () => (view.high - view.low) / (frame.right - frame.left);

start({
  title: figure.y.label,
  help: "Point at the curve for values. Scroll to zoom, drag to move.",
  draw,
  reset: () => (view = { ...figure.x }),
  drag(dx) {
    const shift = dx * valuePerPixel();
    view = { ...view, low: view.low - shift, high: view.high - shift };
  },
  zoom(factor, x) {
    const magnified = (factor * (figure.x.high - figure.x.low)) / (view.high - view.low);
    const centre = view.low + (x - frame.left) * valuePerPixel();
    if (magnified > 0.5 && magnified < 1e5)
      view = { ...view, low: centre + (view.low - centre) / factor, high: centre + (view.high - centre) / factor };
  },
});
