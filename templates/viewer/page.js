// Helpers for the page. Text is only ever added as text.
"use strict";

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function warn(text) {
  Object.assign(byId("alert"), { textContent: text, hidden: !text });
}
