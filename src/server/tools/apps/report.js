// Shows the report of a run that has ended: its verdict and first figure, and the rest on request.
"use strict";

function fold(main) {
  const first = main.querySelector(":scope > figure ~ h2") ?? main.querySelector("h2");
  if (!first) return;
  const rest = [...main.children].slice([...main.children].indexOf(first));
  const details = document.createElement("details");
  details.append(Object.assign(document.createElement("summary"), { textContent: "The rest of the report" }), ...rest);
  details.ontoggle = () => dispatchEvent(new Event("themechange")); // its figures now have a size
  main.append(...details.querySelectorAll(".warning"), details);
  [...details.querySelectorAll("h2")].find((heading) => heading.textContent === "Warnings")?.remove();
}

host.connect(async ({ run_id, status, progress, summary }) => {
  // The call that finds it ended shows the report, so this line must stay true for good.
  if (status === "running") return host.say(`It was still running at this call${progress ? `: ${progress}` : "."}`);
  if (!summary?.verdict) return;
  host.say(summary.verdict);
  const text = await host.read(`retort://runs/${run_id}/files/report.html`).catch(() => null);
  if (!text) return; // the run has no report, or the host does not pass it on
  const page = new DOMParser().parseFromString(text, "text/html");
  const scripts = [...page.querySelectorAll("script[type='text/javascript']")];
  const main = document.getElementById("app");
  for (const element of [...scripts, page.querySelector("h1")]) element.remove();
  document.head.append(...page.querySelectorAll("style"));
  document.body.style.padding = ".5rem .8rem";
  main.append(...page.body.children);
  fold(main);
  for (const script of scripts) host.run(script.textContent);
  host.say("");
});
