// The parts that every task's screens are made of.
"use strict";

// The second half of a double click or key press comes within this many ms, and must not answer
// the next screen.
const DOUBLE_PRESS = 500;

let jsPsych;

class Markup {
  constructor(source) {
    this.source = source;
  }
  toString() {
    return this.source;
  }
}

function escaped(value) {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(escaped).join("");
  return String(value ?? "").replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

// A template whose values stay text, unless they too were made by html`...`.
function html(parts, ...values) {
  return new Markup(parts.reduce((whole, part, i) => whole + escaped(values[i - 1]) + part));
}

// A screen's content, or a function that gives it when the screen is reached.
function lazily(content) {
  return () => String(typeof content === "function" ? content() : content);
}

function prose(heading, body) {
  return html`<section class="prose"><h1>${heading}</h1>${body}</section>`;
}

function sum(numbers) {
  return numbers.reduce((total, each) => total + each, 0);
}

function dateAndTime(time) {
  return new Date(time).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
}

// Run these screens, and give the response to the last.
async function show(...timeline) {
  document.body.replaceChildren();
  jsPsych = initJsPsych({ override_safe_mode: true, use_webaudio: false });
  await jsPsych.run(timeline);
  return jsPsych.data.get().last().values()[0].response;
}

function actionButton(label, action, value = "") {
  return html`<button class="jspsych-btn" name="${action}" value="${value}">${label}</button>`;
}

// A screen that needs no jsPsych. Each of its buttons calls the action that it names.
function showPage(content, actions = {}) {
  document.body.innerHTML = html`<main>${content}</main>`;
  for (const button of document.querySelectorAll("main button")) {
    button.onclick = () => actions[button.name](button.value);
  }
}

// Replacing the page leaves the next person no way back to it.
function startOver() {
  location.replace(location.pathname);
}

// Buttons of which none is the default.
function choiceScreen(content, choices, extras = {}) {
  return {
    type: jsPsychHtmlButtonResponse,
    stimulus: lazily(content),
    choices,
    button_layout: "flex",
    enable_button_after: DOUBLE_PRESS,
    ...extras,
  };
}

// One button, which Enter presses too.
function buttonScreen(content, choices = ["Continue"], { on_load, ...extras } = {}) {
  const screen = choiceScreen(content, choices, extras);
  const focus = () => document.querySelector("[data-choice]").focus({ preventScroll: true });
  screen.on_load = () => {
    on_load?.();
    jsPsych.pluginAPI.setTimeout(focus, screen.enable_button_after);
  };
  return screen;
}

function formScreen(content, button_label, extras = {}) {
  return { type: jsPsychSurveyHtmlForm, html: lazily(content), button_label, ...extras };
}

// Typed answers. A field's `fault` says what is wrong with a text, or gives "". The fields take
// text, because a browser's number field drops a comma and so turns 2,5 into 25.
function fieldScreen(content, fields, label, { on_load, ...extras } = {}) {
  const inputs = fields.map(
    ({ name, label, mode }) => html`<label class="field">${label}
      <input id="${name}" name="${name}" type="text" inputmode="${mode}" required></label>`,
  );
  const form = () => new Markup(lazily(content)() + html`<div class="fields">${inputs}</div>`);
  return formScreen(form, label, {
    autofocus: fields[0].name,
    on_load() {
      for (const { name, fault } of fields) {
        const input = document.getElementById(name);
        input.oninput = () => input.setCustomValidity(fault(input.value));
      }
      on_load?.();
    },
    ...extras,
  });
}

function keyScreen(content, choices, extras = {}) {
  return { type: jsPsychHtmlKeyboardResponse, stimulus: lazily(content), choices, ...extras };
}

function timedScreen(content, duration) {
  return keyScreen(content, "NO_KEYS", { trial_duration: duration });
}

// Trials are counted within their phase.
function place(run, row) {
  const phase = run.trials.filter((each) => each.phase === row.phase);
  return `${phase.indexOf(row) + 1} of ${phase.length}`;
}

function partName(run, row) {
  if (run.trials.at(-1).phase !== "test") return "";
  return row.phase === "test" ? " in the second part" : " in the first part";
}

function progress(run, row) {
  return html`<p class="quiet">${place(run, row)}</p>`;
}

// A colour patch, a line or a figure, from the columns of the trial list that start with `prefix`.
function picture(row, prefix = "") {
  const get = (name) => row[prefix + name];
  let shapes;
  if (get("colour")) {
    // 192 CSS pixels are nominally two inches.
    shapes = html`<rect x="-96" y="-96" width="192" height="192" fill="${get("colour")}" />`;
  } else if (get("line_length")) {
    const half = get("line_length") / 2;
    shapes = html`<line x1="${-half}" x2="${half}" transform="rotate(${-get("line_angle")})"
      stroke="white" stroke-width="4" />`;
  } else {
    const corners = get("figure_shape") === "square" ? "-1,-1 1,-1 1,1 -1,1" : "0,-1 1,1 -1,1";
    shapes = (get("figure_count") === 1 ? [0] : [-75, 75]).map(
      (x) => html`<polygon points="${corners}" fill="${get("figure_colour")}"
        transform="translate(${x}) scale(${get("figure_size") / 2})" />`,
    );
  }
  return html`<svg class="picture" viewBox="-160 -160 320 320">${shapes}</svg>`;
}

// A shortcut such as Ctrl+F is no answer, and neither is a key that is still held down.
addEventListener(
  "keydown",
  (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || event.repeat) event.stopPropagation();
    if (event.repeat && ["Enter", " "].includes(event.key)) event.preventDefault();
  },
  { capture: true },
);
