// The questions on one item. An answer can be changed but never cleared.
"use strict";

const Form = (() => {
  let [item, marked, replaced, panels] = [null, null, [], []];

  const questionOf = (field) => Object.values(STUDY.questions).find(({ fields }) => fields.includes(field));

  function svg(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  // Once every question has its answer none is marked, so that a stray key changes nothing.
  function record(answers, event) {
    const before = Scores.read(item.code).answers;
    const changed = Object.keys(answers).filter((field) => Object.hasOwn(before, field) && before[field] !== answers[field]);
    const last = Object.keys(answers).at(-1);
    replaced.push({ field: last, answers: Object.fromEntries(changed.map((field) => [field, before[field]])) });
    Scores.change(item.code, { answers }, event);
    const [fields, missing] = [Scores.fields(item), Scores.missing(item)];
    mark(missing.find((field) => fields.indexOf(field) > fields.indexOf(last)) ?? missing[0]);
  }

  function answer(value, event) {
    const question = item && questionOf(marked);
    if (question?.labels[value - question.first] !== undefined) record({ [marked]: value }, event);
  }

  function restNormal(event, question = item && questionOf(marked)) {
    const open = question?.type === "segments" ? Scores.missing(item).filter((field) => question.fields.includes(field)) : [];
    if (open.length) record(Object.fromEntries(open.map((field) => [field, 0])), event);
  }

  // Bring back the answer that was replaced, if there was one, and mark its question again.
  function undo(event) {
    if (!item || !replaced.length) return;
    const { field, answers } = replaced.pop();
    if (Object.keys(answers).length) Scores.change(item.code, { answers }, event);
    mark(field);
  }

  function step(by) {
    if (!item) return;
    const fields = Scores.fields(item);
    mark(marked ? fields[clamp(fields.indexOf(marked) + by, 0, fields.length - 1)] : fields.at(by < 0 ? -1 : 0));
  }

  function mark(field) {
    marked = field;
    refresh();
    const node = byId("questions").querySelector(".question.marked");
    node?.scrollIntoView({ block: "nearest" });
  }

  function bullseye(question) {
    const cells = SEGMENT_SHAPES.map(({ path, centre: [x, y] }, index) => {
      const cell = svg("g", {}, svg("title", {}, STUDY.segments[index]), svg("path", { d: path }), svg("text", { x, y }));
      cell.onclick = () => mark(question.fields[index]);
      return cell;
    });
    const [name, sum] = [make("span"), make("span", { className: "quiet" })];
    const normal = make("button", { title: "N", onclick: (event) => restNormal(event, question) }, "Others normal (N)");
    const map = svg("svg", { viewBox: "-1.02 -1.02 2.04 2.04" }, ...cells);
    const update = (answers) => {
      const [scores, at] = [question.fields.map((field) => answers[field]), question.fields.indexOf(marked)];
      scores.forEach((score, index) => {
        cells[index].lastChild.textContent = score ?? "";
        cells[index].setAttribute("class", index === at ? "marked" : score ? "reduced" : score === 0 ? "scored" : "");
      });
      name.textContent = at < 0 ? "Click a segment" : `${at + 1}: ${STUDY.segments[at]}`;
      sum.textContent = `Sum ${scores.reduce((total, score) => total + (score ?? 0), 0)}`;
      normal.disabled = !scores.includes(undefined);
    };
    return { node: make("div", { className: "bullseye" }, map, make("div", {}, name, sum, normal)), update };
  }

  function panel(name) {
    const question = STUDY.questions[name];
    const map = question.type === "segments" ? bullseye(question) : null;
    const target = () => (question.fields.includes(marked) ? marked : map ? null : question.fields[0]);
    const buttons = question.labels.map((label, index) => {
      const value = question.first + index;
      const onclick = (event) => record({ [target()]: value }, event);
      return make("button", { value, onclick }, make("b", {}, `${value}`), label);
    });
    const parts = [make("h2", {}, question.prompt), map?.node ?? "", make("div", { className: "answers" }, ...buttons)];
    const node = make("section", { className: "question" }, ...parts);
    node.dataset.question = name;
    const update = (answers) => {
      node.classList.toggle("marked", question.fields.includes(marked));
      for (const button of buttons) {
        button.setAttribute("aria-pressed", answers[target()] === Number(button.value));
        button.disabled = !target();
      }
      map?.update(answers);
    };
    return { node, update };
  }

  function refresh() {
    if (!item) return;
    const { answers, comment } = Scores.read(item.code);
    for (const { update } of panels) update(answers);
    if (byId("comment").value !== comment) byId("comment").value = comment;
    byId("undo").disabled = !replaced.length;
    byId("next").classList.toggle("ready", !Scores.missing(item).length);
    dispatchEvent(new Event("answered"));
  }

  // Without an item nothing can be answered, as while the images load.
  function show(given) {
    [item, replaced, panels] = [given, [], given?.questions.map(panel) ?? []];
    byId("questions").replaceChildren(...panels.map(({ node }) => node));
    Object.assign(byId("comment"), { value: "", disabled: !item });
    if (item) mark(Scores.missing(item)[0]);
  }

  byId("comment").oninput = (event) => {
    Scores.change(item.code, { comment: event.target.value }, event);
    refresh();
  };
  byId("undo").onclick = undo;

  return { show, refresh, answer, restNormal, undo, step, mark };
})();
