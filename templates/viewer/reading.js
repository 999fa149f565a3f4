// Moving from item to item, the clock, saving and the keyboard.
"use strict";

const IDLE_MS = 120_000;
const reading = { round: null, item: null, shown: false, visible: true, warned: false, ticked: 0, touched: 0 };

// Time counts while the images are on screen, until two minutes after the reader last moved.
function tick() {
  const now = performance.now();
  const active = Math.min(now, reading.touched + IDLE_MS) - reading.ticked;
  if (reading.shown && reading.visible && active > 0) Scores.addTime(reading.item.code, active / 1000);
  Object.assign(reading, { ticked: now, visible: !document.hidden });
}

function showStatus() {
  const { round, item } = reading;
  const unsaved = Scores.unsaved();
  byId("place").textContent = item ? `${Rounds.title(round)} · ${round.items.indexOf(item) + 1} of ${round.items.length}` : "";
  byId("code").textContent = item?.code ?? "";
  Object.assign(byId("progress"), { hidden: !item }, item && { max: round.items.length, value: Rounds.done(round) });
  byId("kept").textContent = unsaved ? `${unsaved} not yet saved to a file` : "";
  byId("hint").textContent = "";
  reading.warned = false;
  if (!item) Rounds.list((chosen) => go(chosen, chosen.items.find((each) => Scores.missing(each).length) ?? chosen.items[0]));
}

// Open an item, or without one the list of rounds.
function go(round = null, item = null) {
  tick();
  Object.assign(reading, { round, item, shown: false });
  Scores.keep("place", item?.code ?? null);
  Images.clear();
  Form.show(null);
  byId("overview").hidden = Boolean(item);
  byId("reading").hidden = !item;
  showStatus();
  if (!item) return;
  const script = make("script", { src: `viewer/items/${item.code}.js` });
  script.onload = script.onerror = () => {
    script.remove();
    if (reading.item === item && !reading.shown) byId("hint").textContent = "These images are missing or damaged. Copy the whole folder again.";
  };
  document.head.append(script);
}

// Each item's script calls this.
function receive({ code, sides }) {
  if (code !== reading.item?.code || reading.shown) return;
  Images.show(sides);
  Form.show(reading.item);
  tick();
  Object.assign(reading, { shown: true, touched: performance.now() });
  Scores.addTime(code, 0);
}

function turn(by) {
  const { round, item } = reading;
  const [missing] = Scores.missing(item);
  if (by > 0 && missing && !reading.warned) {
    Form.mark(missing);
    byId("hint").textContent = "Not all is answered. Press again to skip for now.";
    reading.warned = true;
    return;
  }
  const index = round.items.indexOf(item) + by;
  if (index < round.items.length) return go(round, round.items[Math.max(index, 0)]);
  go();
  if (Scores.unsaved() && round.number) save();
}

function save() {
  tick();
  Scores.save();
  showStatus();
  byId("kept").textContent = "Saved to your downloads";
}

function refresh() {
  Form.refresh();
  showStatus();
}

async function load({ target }) {
  warn("");
  for (const file of target.files) {
    try {
      Scores.load(await file.text());
    } catch (error) {
      warn(`${file.name} was not loaded: ${error instanceof RangeError ? error.message : "it is not a file of saved scores"}.`);
    }
  }
  target.value = "";
  refresh();
}

const REPEATING_KEYS = {
  ArrowUp: () => Images.scroll(-1),
  ArrowDown: () => Images.scroll(1),
  ArrowLeft: () => Form.step(-1),
  ArrowRight: () => Form.step(1),
  "+": () => Images.zoom(1.2),
  "=": () => Images.zoom(1.2),
  "-": () => Images.zoom(1 / 1.2),
};
const SINGLE_KEYS = {
  Enter: (event) => turn(event.shiftKey ? -1 : 1),
  Escape: () => go(),
  n: Form.restNormal,
  u: Form.undo,
  c: Images.nextView,
  g: Images.nextScale,
  r: Images.reset,
  "?": () => byId("keys").showModal(),
};

function press(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const command = event.ctrlKey || event.metaKey;
  let action;
  if (command && key === "s") action = save;
  else if (command || event.altKey || !reading.item || byId("keys").open) return;
  else if (event.target === byId("comment")) action = ["Enter", "Escape"].includes(key) && (() => event.target.blur());
  else if (key === "Enter" && event.target.matches("button:focus-visible")) return;
  else if (/^\d$/.test(key)) action = () => Form.answer(Number(key), event);
  else action = REPEATING_KEYS[key] ?? SINGLE_KEYS[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key in REPEATING_KEYS) action(event);
}

byId("reader").textContent = STUDY.reader;
byId("instructions").textContent = STUDY.instructions;
byId("simulated").hidden = !STUDY.simulated;
byId("home").onclick = () => go();
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("save").onclick = save;
byId("load").onclick = () => byId("file").click();
byId("file").onchange = load;
byId("help").onclick = SINGLE_KEYS["?"];
addEventListener("keydown", press);
addEventListener("answered", showStatus);
addEventListener("storage", refresh);
// A clicked button gives up the focus, so that Enter goes on to the next case and does not press it again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), true);
for (const name of ["keydown", "pointermove", "wheel"]) addEventListener(name, () => (reading.touched = performance.now()));
document.addEventListener("visibilitychange", tick);
setInterval(tick, 2000);

const resumed = STUDY.rounds.flatMap((round) => round.items.map((item) => [round, item]));
go(...(resumed.find(([round, { code }]) => code === Scores.recall("place") && !Rounds.closed(round)) ?? []));
