"use strict";

const embedded = (element) => JSON.parse(element.querySelector("script").textContent);

function sortKey(cell) {
  const text = (cell.dataset.order ?? cell.textContent).replace("−", "-").replace("∞", "Infinity");
  return text.startsWith("–") ? null : Number.isNaN(parseFloat(text)) ? text : parseFloat(text);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    if (typeof a === "number" && typeof b === "number") return sign * ((a > b) - (a < b));
    return sign * String(a).localeCompare(String(b), "en", { numeric: true });
  });
  body.append(...keyed.map(([, row]) => row));
}

function makeSortable(table) {
  for (const heading of table.querySelectorAll("th")) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(heading);
    heading.onkeydown = (event) => { if (event.key === "Enter") sortBy(heading); };
  }
}

function startBrowser(element) {
  const views = embedded(element), choice = element.querySelector("select"), table = element.querySelector("table");
  const row = (tag) => (texts) => {
    const line = document.createElement("tr");
    texts.forEach((text, index) => line.append(
      Object.assign(document.createElement(tag), { textContent: text, className: index < 2 ? "label" : "" })));
    return line;
  };
  choice.onchange = () => {
    const view = views[choice.selectedIndex];
    table.tHead.replaceChildren(row("th")(view.columns));
    table.tBodies[0].replaceChildren(...view.rows.map(row("td")));
    makeSortable(table);
  };
  choice.onchange();
}

function startViewer(element) {
  const data = embedded(element), find = (selector) => element.querySelector(selector);
  const [arm, channel, slice, outlines] = ["arm", "channel", "slice", "outlines"].map((name) => find(`[name=${name}]`));
  const screen = find(".screen"), button = find("button"), count = data.slices.length;
  let flipped = false;

  function show(layer, url) {
    layer.style.backgroundImage = url ? `url(${url})` : "none";
    layer.style.backgroundSize = `100% ${100 * count}%`;
    layer.style.backgroundPositionY = `${100 * slice.value / Math.max(count - 1, 1)}%`;
  }
  function draw() {
    const shown = data.arms[flipped ? 0 : arm.selectedIndex];
    show(find(".image"), shown.channels[channel.selectedIndex] ?? data.arms[0].channels[channel.selectedIndex]);
    show(find(".outlines"), outlines.checked && shown.outlines);
    find("output").textContent = `${shown.label}\nslice ${data.slices[slice.value]}`;
    button.setAttribute("aria-pressed", flipped);
  }
  const flip = () => { flipped = !flipped; draw(); };
  const step = (by, event) => { event.preventDefault(); slice.value = Number(slice.value) + by; draw(); };

  screen.style.aspectRatio = data.aspect;
  arm.selectedIndex = data.opening;
  element.oninput = (event) => { flipped &&= event.target !== arm; draw(); };
  screen.onclick = button.onclick = flip;
  screen.addEventListener("wheel", (event) => {
    if (element.contains(document.activeElement)) step(Math.sign(event.deltaY), event);
  }, { passive: false });
  element.onkeydown = (event) => {
    const by = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 }[event.key];
    if (by && event.target === element) step(by, event);
    if (event.key.toLowerCase() === "f" && !event.ctrlKey && !event.metaKey) flip();
  };
  draw();
}

document.querySelectorAll("table").forEach(makeSortable);
document.querySelectorAll(".browser").forEach(startBrowser);
document.querySelectorAll(".viewer").forEach(startViewer);
