"use strict";

// All state follows from the log of steps, so undoing is dropping the last, and the log is all that is stored.
// An item is a group of places, or one place of a group that was split. A step is [item's key, the word] or, to split,
// [group's key, null].

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const STORE = `markovbias review ${data.review}`;
const [N_EARLIER, N_LATER, N_PLACES] = [2, 8, 6];

let log = [];
let words = new Map();
let items = [];
let shown = [];
let at = 0;
let isStored = true;
let nSaved = 0;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function button(key, label, action, className = "") {
  const element = make("button", className, ...(key ? [make("kbd", "", key)] : []), ...label);
  element.type = "button";
  element.onclick = action;
  return element;
}

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const flat = (text) => text.replace(/\u00ad/g, "-").replace(/\s*\n\s*/g, " \u21b5 ");
const unbroken = (text) => text.replace(/[-\u00ad\u2010\u00ac\u2e17] *\r?\n */g, "").replace(/\s*\n\s*/g, " ");
const wordOf = (item) => words.get(item.key) ?? words.get(String(item.number));

function replay() {
  const split = new Set(log.filter(([, word]) => word === null).map(([key]) => key));
  words = new Map(log.filter(([, word]) => word !== null));
  items = data.groups.flatMap((group, number) =>
    split.has(String(number))
      ? group.places.map((place, k) => ({ key: `${number}.${k}`, number, group, places: [place] }))
      : [{ key: String(number), number, group, places: group.places }],
  );
}

function restore() {
  try {
    log = JSON.parse(localStorage.getItem(STORE)) ?? [];
  } catch {
    isStored = false;
  }
  replay();
}

function store() {
  try {
    localStorage.setItem(STORE, JSON.stringify(log));
  } catch {
    isStored = false;
  }
}

const KINDS = {
  all: () => true,
  open: (item) => wordOf(item) === undefined,
  decided: (item) => wordOf(item) !== undefined,
  changed: ({ group }) => group.before !== group.after,
  alone: ({ group }) => group.before === group.after,
  names: ({ group }) => /\p{Lu}/u.test(group.before + group.after),
};

function filter(key) {
  const wanted = $("filter").value.trim().toLowerCase();
  const has = (text) => text.toLowerCase().includes(wanted);
  const pages = data.pages.map(([name]) => has(name));
  const matches = ({ group, places }) => has(group.before) || has(group.after) || places.some(([page]) => pages[page]);
  shown = items.filter((item) => item.key === key || (KINDS[$("kind").value](item) && (!wanted || matches(item))));
  at = Math.max(shown.findIndex((item) => (key ? item.key === key : KINDS.open(item))), 0);
  draw();
}

function move(to) {
  at = Math.min(Math.max(to, 0), Math.max(shown.length - 1, 0));
  draw();
}

function nextOpen() {
  const later = shown.findIndex((item, k) => k > at && KINDS.open(item));
  const any = later >= 0 ? later : shown.findIndex(KINDS.open);
  move(any >= 0 ? any : at);
}

function decide(word) {
  if (word === undefined) return;
  log.push([shown[at].key, word]);
  words.set(shown[at].key, word);
  store();
  nextOpen();
}

function split() {
  const { key, places } = shown[at];
  if (places.length < 2) return;
  log.push([key, null]);
  store();
  replay();
  filter(`${key}.0`);
}

function undo() {
  if (!log.length) return;
  const [key] = log.pop();
  nSaved = -1;
  store();
  replay();
  filter(key);
}

function distance(one, other) {
  let row = [...Array(other.length + 1).keys()];
  for (const [i, letter] of one.split("").entries()) {
    const above = row;
    row = [i + 1];
    for (let k = 0; k < other.length; k++) row.push(Math.min(above[k + 1] + 1, row[k] + 1, above[k] + (letter !== other[k])));
  }
  return row.at(-1);
}

// A word that is broken across lines must stay so. What is typed is cut where its halves best match the old ones.
function withBreak(typed, before) {
  const [, head, joint, tail] = /^(.*?)([-\u00ad\u2010\u00ac\u2e17]? *\r?\n\s*)(.*)$/s.exec(before) ?? [];
  if (joint === undefined) return typed;
  const letters = [...typed.replace(/[-\u2010\u00ac\u2e17] (\u21b5 )?/, "").replace("\u21b5 ", "")];
  const halves = letters.slice(1).map((_, k) => [letters.slice(0, k + 1), letters.slice(k + 1)].map((half) => half.join("")));
  const bare = halves.map(([first, second]) => [first.replace(/[- ]$/, ""), second.replace(/^[- ]/, "")]);
  const cost = ([first, second]) => distance(first, head) + distance(second, tail);
  return bare.filter((both) => both.every(Boolean)).sort((a, b) => cost(a) - cost(b))[0]?.join(joint);
}

function change({ before, after }, word = after) {
  const parts = word === before ? [make("mark", "", flat(before))] : [make("del", "", flat(before)), " \u2192 ", make("ins", "", flat(word) || "\u2205")];
  return make("span", "words", ...parts);
}

function row(k) {
  const [item, word] = [shown[k], wordOf(shown[k])];
  const state = make("span", "state", word === undefined ? "" : "\u2713");
  const count = make("span", "about", item.places.length > 1 ? `\u00d7${item.places.length}` : "");
  return make("li", "", button("", [state, change(item.group, word), count], () => move(k)));
}

function place([page, , left, right, picture], before) {
  const line = make("div", "line", unbroken(left.replace(/^\S+\s/, "\u2026 ")), make("mark", "", flat(before)));
  line.append(unbroken(right.replace(/\s\S+$/, " \u2026")));
  line.dir = "auto";
  const image = picture ? [Object.assign(new Image(), { src: picture, alt: "The word in the scan" })] : [];
  return make("div", "place", ...image, line, make("div", "page", data.pages[page][0]));
}

function typing({ before, after }, word) {
  const input = Object.assign(make("input"), { id: "typed", value: unbroken(word ?? after), dir: "auto", spellcheck: false });
  Object.assign(input, { autocomplete: "off", autocapitalize: "off", ariaLabel: "Type the right word" });
  const form = make("form", "", input, make("button", "", make("kbd", "", "T"), "Use what I typed"));
  input.oninput = () => input.setCustomValidity("");
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = input.value.replace(/[\s\p{Cc}]+/gu, " ").trim();
    const reading = [before, after].find((each) => unbroken(each) === typed) ?? withBreak(typed, before);
    input.setCustomValidity(reading === undefined ? "This word is on two lines, and each needs some of it." : "");
    if (input.reportValidity()) decide(reading);
  };
  return form;
}

function card(item) {
  const { before, after, confidence, others } = item.group;
  const word = wordOf(item);
  const choice = (key, label, reading, className = "") =>
    button(key, [label, make("span", "word", flat(reading) || "\u2205")], () => decide(reading), `${className} ${word === reading ? "chosen" : ""}`);
  const choices = before === after ? [choice("A", "Keep ", before, "primary")] : [choice("A", "Accept ", after, "primary"), choice("R", "Keep ", before)];
  choices.push(...others.map(([other], k) => choice(String(k + 1), "", other)));
  const verdict = before === after ? "Left alone, but it may be wrong" : confidence === null ? "Changed" : `${Math.round(100 * confidence)}% sure`;
  const hidden = item.places.length - N_PLACES;
  return [
    make("h2", "", change(item.group, word)),
    make("p", "about", [verdict, counted(item.places.length, "place"), ...(word === undefined ? [] : ["decided"])].join(" \u00b7 ")),
    make("div", "choices", ...choices),
    typing(item.group, word),
    ...item.places.slice(0, N_PLACES).map((each) => place(each, before)),
    ...(hidden > 0 ? [make("p", "about", `and ${hidden.toLocaleString("en")} more`)] : []),
    ...(item.places.length > 1 ? [button("S", ["Decide these one by one"], split)] : []),
  ];
}

function draw() {
  const rows = (first, stop) => shown.slice(Math.max(first, 0), stop).map((_, k) => row(Math.max(first, 0) + k));
  $("earlier").replaceChildren(...rows(at - N_EARLIER, at));
  $("card").replaceChildren(...(shown.length ? card(shown[at]) : [items.length ? "Nothing matches." : "There is nothing to review."]));
  $("later").replaceChildren(...rows(at + 1, at + 1 + N_LATER));
  const nLeft = items.filter(KINDS.open).length;
  $("count").textContent = `${nLeft.toLocaleString("en")} of ${items.length.toLocaleString("en")} left`;
  Object.assign($("progress"), { max: items.length || 1, value: items.length - nLeft });
  $("undo").disabled = !log.length;
  $("notice").hidden = isStored && (nLeft > 0 || !items.length);
  $("notice").textContent = nLeft ? "This browser cannot keep your work. Save it before you leave." : "All done. Save the decisions, and send the file back.";
  if (scrollY) scrollTo(0, 0);
}

function save() {
  const decisions = items.filter(KINDS.decided).flatMap((item) =>
    item.places.map(([page, start, left, right]) => {
      const { before, after: proposed, confidence, others } = item.group;
      const readings = [...(confidence === null ? [] : [[proposed, confidence]]), ...others];
      return { file: data.pages[page][0], start, left, before, right, proposed, after: wordOf(item), readings };
    }),
  );
  const used = new Set(decisions.map(({ file }) => file));
  const files = Object.fromEntries(data.pages.filter(([name]) => used.has(name)));
  const content = { ...data.header, review: data.review, characters: data.characters, files, decisions };
  const address = URL.createObjectURL(new Blob([JSON.stringify(content).replaceAll('{"file":', '\n{"file":'), "\n"], { type: "application/json" }));
  Object.assign(make("a"), { href: address, download: "decisions.json" }).click();
  nSaved = log.length;
}

const ON_AN_ITEM = {
  a: () => decide(shown[at].group.after),
  r: () => decide(shown[at].group.before),
  t: () => $("typed").select(),
  s: split,
  n: nextOpen,
  arrowdown: () => move(at + 1),
  arrowup: () => move(at - 1),
  pagedown: () => move(at + N_LATER),
  pageup: () => move(at - N_LATER),
  ...Object.fromEntries([1, 2, 3, 4].map((n) => [n, () => decide(shown[at].group.others[n - 1]?.[0])])),
};

// The keys keep their places on a keyboard of another alphabet.
function actionOf(event) {
  const key = /^[\0-\x7f]+$/.test(event.key) ? event.key.toLowerCase() : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
  const { target } = event;
  if (event.ctrlKey || event.metaKey) return key === "s" ? save : key === "z" && !target.matches("input") ? undo : null;
  if (target.matches("input, select")) return key === "escape" || (key === "enter" && target.id !== "typed") ? () => target.blur() : null;
  if (event.altKey || (event.repeat && !/^(arrow|page)/.test(key))) return null;
  return { u: undo, "/": () => $("filter").select() }[key] ?? (shown.length ? ON_AN_ITEM[key] : null);
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("storage", ({ key }) => {
  if (key !== STORE) return;
  restore();
  filter(shown[at]?.key);
});
addEventListener("beforeunload", (event) => !isStored && nSaved !== log.length && event.preventDefault());
$("filter").oninput = () => filter();
$("kind").onchange = ({ target }) => {
  filter();
  target.blur();
};
$("undo").onclick = undo;
$("save").onclick = save;
document.title = $("title").textContent = `Review of ${data.title}`;
restore();
filter();
