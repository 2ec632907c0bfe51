// Curves and level diagrams.
"use strict";

drawEach("lines", (figure, { series, x_label, y_label, reverse_x }) => {
  const element = figure.appendChild(make("div", { className: "plot" }));
  const alone = series.length === 1;
  document.title = document.querySelector("h1") ? document.title : y_label;
  const traces = series.map(({ name, y, x = y.map((_, i) => i) }, n) => ({
    x, y,
    mode: alone && y.length <= 150 ? "lines+markers" : "lines",
    line: { color: n % 2 ? ORANGE : BLUE, width: alone ? 2 : 1 },
    hoverinfo: "text",
    hovertext: y.map((value, i) =>
      [name, `${x_label}: ${x[i]}`, `${y_label}: ${numeral(value, alone ? 6 : 2)}`].filter(Boolean).map(plain).join("<br>")),
  }));
  const counts = !series[0].x && series[0].y.length < 10 ? { dtick: 1 } : {};
  return () => plot(element, traces, {
    xaxis: axis(x_label, { autorange: reverse_x ? "reversed" : true, zeroline: false, ...counts }),
    yaxis: axis(y_label),
    hovermode: alone ? "x" : "closest",
    hoverdistance: -1,
  });
});

// The last series is the best that the run has, and gets the labels.
drawEach("levels", (figure, { series }) => {
  const HALF_BAR = 0.22;
  const element = figure.appendChild(make("div", { className: "plot" }));
  const others = ["#999999", "#009e73", "#cc79a7", ORANGE, "#b8a000", "#56b4e9"];
  const labelsOf = ({ labels, converged }) => labels.map((label, i) => (converged || i % 2 === 0 ? label : "top, not converged"));
  const traces = series.flatMap((each, n) => {
    const best = n === series.length - 1;
    const color = best ? BLUE : others[n];
    const name = each.name + (each.converged ? "" : ", not converged");
    const ends = each.values.map((_, i) => [i - HALF_BAR, i + HALF_BAR]);
    const shared = { legendgroup: name, showlegend: false, mode: "lines", hoverinfo: "skip" };
    return [
      { ...shared, x: ends.flat(), y: each.values.flatMap((y) => [y, y]), line: { color, width: 1, dash: "dot" } },
      { ...shared, name, showlegend: true, x: ends.flatMap((bar) => [...bar, null]), y: each.values.flatMap((y) => [y, y, null]), line: { color, width: best ? 4 : 2 } },
      {
        ...shared,
        y: each.values,
        mode: best ? "markers+text" : "markers",
        marker: { color, opacity: 0 },
        text: each.values.map((y) => `<b>${numeral(y, 1)}</b>`),
        textposition: "top center",
        cliponaxis: false,
        hoverinfo: "text",
        hovertext: labelsOf(each).map((label, i) => `${each.name}, ${label}: ${numeral(each.values[i], 2)}`),
      },
    ];
  });
  const ticktext = labelsOf(series.at(-1));
  element.style.height = `${19 + 1.3 * series.length}rem`;
  return () => plot(element, traces, {
    xaxis: { tickvals: ticktext.map((_, i) => i), ticktext, showgrid: false, zeroline: false, automargin: true },
    yaxis: axis("Above the reactant (kcal/mol)"),
    showlegend: true,
    legend: { orientation: "h", y: -0.12 },
    hovermode: "x",
    hoverdistance: -1,
  });
});
