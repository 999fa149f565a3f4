// The reader's answers. Each item has its own entry in the browser's storage, which is read again before every
// change, so that two open tabs do not write over each other.
"use strict";

const Scores = (() => {
  const prefix = `clinrecon/${STUDY.export}/${STUDY.reader}/`;
  const items = STUDY.rounds.flatMap((round) => round.items);
  const unstored = new Map();

  function recall(name) {
    try {
      return unstored.get(name) ?? JSON.parse(localStorage.getItem(prefix + name));
    } catch {
      return null;
    }
  }

  function keep(name, value) {
    try {
      localStorage.setItem(prefix + name, JSON.stringify(value));
      unstored.delete(name);
    } catch {
      unstored.set(name, value);
      warn("This browser is not keeping your answers. Press Save scores before you close or reload the page.");
    }
  }

  const now = () => new Date().toISOString();
  const read = (code) => recall(code) ?? { code, answers: {}, comment: "", seconds: 0, opened: null, changed: null };
  const fields = (item) => item.questions.flatMap((name) => STUDY.questions[name].fields);
  const missing = (item, { answers } = read(item.code)) => fields(item).filter((each) => !Object.hasOwn(answers, each));
  const unsaved = () => items.filter(({ code }) => recall(code)?.unsaved).length;

  function change(code, { answers, comment }, event) {
    const entry = read(code);
    if (navigator.webdriver || !event.isTrusted) keep("scripted", true);
    Object.assign(entry.answers, answers);
    keep(code, { ...entry, comment: comment ?? entry.comment, changed: now(), unsaved: true });
  }

  function addTime(code, seconds) {
    const entry = read(code);
    keep(code, { ...entry, seconds: Math.round((entry.seconds + seconds) * 1000) / 1000, opened: entry.opened ?? now() });
  }

  function save() {
    const entries = items.map(({ code }) => recall(code)).filter(Boolean);
    const reads = entries.map(({ unsaved, ...entry }) => entry);
    const { format_version, reader } = STUDY;
    const content = { format_version, export: STUDY.export, reader, scripted: !!recall("scripted"), saved: now(), reads };
    const href = URL.createObjectURL(new Blob([JSON.stringify(content, null, 1)], { type: "application/json" }));
    const download = `scores_${reader}_${content.saved.slice(0, 19).replaceAll(":", "")}.json`;
    make("a", { href, download }).click();
    for (const entry of reads) keep(entry.code, entry);
  }

  // Add a saved file to what the browser holds. Where both have an answer, the later read's stands.
  function load(text) {
    const content = JSON.parse(text);
    if (content.format_version > STUDY.format_version) throw new RangeError("a newer viewer wrote it");
    const loaded = new Map(content.reads.map((entry) => [entry.code, entry]));
    if (content.export !== STUDY.export) throw new RangeError("it belongs to another study");
    if (content.reader !== STUDY.reader) throw new RangeError("it belongs to another reader");
    if (content.scripted) keep("scripted", true);
    for (const { code } of items.filter((item) => loaded.has(item.code))) {
      const [mine, theirs] = [read(code), loaded.get(code)];
      const [older, newer] = (theirs.changed ?? "") > (mine.changed ?? "") ? [mine, theirs] : [theirs, mine];
      keep(code, {
        ...mine,
        answers: { ...older.answers, ...newer.answers },
        comment: newer.comment || older.comment || "",
        seconds: Math.max(mine.seconds, theirs.seconds || 0),
        opened: [mine.opened, theirs.opened].filter(Boolean).sort()[0] ?? null,
        changed: newer.changed ?? null,
      });
    }
  }

  // A private window forgets its storage when it closes, and a page cannot tell that it is in one.
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
  keep("probe", true);

  return { read, fields, missing, unsaved, change, addTime, save, load, recall, keep };
})();
