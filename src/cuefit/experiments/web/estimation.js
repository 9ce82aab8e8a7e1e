// Estimate a criterion from a card of cues (von Helversen & Rieskamp, 2009).
"use strict";

const CRITERION = settings.about_jobs ? "rating" : "value";
const STORY = settings.about_jobs
  ? "A company is hiring for a position in IT. You will see job candidates one at a time, " +
    "and learn how the company rates them. A higher rating means a better candidate."
  : "You will see items one at a time, each described by its features. Every item has a value, " +
    "and you will learn to estimate it from those features.";
// Below this, the card's words would be too small to read.
const LEAST_ZOOM = 0.6;

// The paper describes its payoff without a formula; this is a reading of its footnotes 2 and 4.
function points(run, row, estimate) {
  const { break_even, error_cap } = settings.payoff[run.assignment.condition];
  const error = Math.min(Math.abs(estimate - row.criterion), error_cap);
  return Math.round(100 * (1 - (error / break_even) ** 2));
}

function total(run, phase) {
  const earned = run.answers.map(({ response }, i) =>
    run.trials[i].phase === phase ? points(run, run.trials[i], response) : 0,
  );
  return sum(earned);
}

// The accepted answers that a text can mean. 2,5 and 2.5 are one number, but 1,250 may be two.
function readings(typed) {
  const text = typed.normalize("NFKC").trim().replace("−", "-");
  const numbers = [];
  if (/^[+-]?(\d+[.,]?\d*|[.,]\d+)$/.test(text)) numbers.push(Number(text.replace(",", ".")));
  if (/^[+-]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*$/.test(text)) {
    numbers.push(Number(text.replace(/[., ']/g, "")));
  }
  return numbers.filter((number) => number >= settings.lowest && number <= settings.highest);
}

const ESTIMATE = {
  name: "estimate",
  label: `Your estimate (${settings.lowest} to ${settings.highest})`,
  mode: settings.lowest < 0 ? "text" : "decimal", // a phone's number pad has no minus sign
  fault(text) {
    const [small, large] = readings(text);
    if (small === undefined) return `Type a number from ${settings.lowest} to ${settings.highest}.`;
    if (large === undefined) return "";
    return `That could be two numbers. Type either ${large} or ${small.toFixed(4)}.`;
  },
};

function card(run, row) {
  const shown = run.assignment.directions === "shown";
  const lines = run.assignment.card.map(({ cue, name, words }, i) => {
    const text = row[`line${i + 1}_text`];
    const mark = shown && words ? ["unfavourable", "favourable"][row[cue]] : "";
    const bar = () => html`<div class="measure">
      <div class="bar"><div style="width: ${100 * row[`line${i + 1}_bar`]}%"></div></div>
      <span>${text}</span></div>`;
    return html`<tr><th>${name}</th><td class="${mark}">${words ? text : bar()}</td></tr>`;
  });
  return html`${progress(run, row)}<table class="card">${lines}</table>`;
}

// Shrink a long card until what is under it can be seen too. If that is not enough, scroll there.
function fitToWindow() {
  const content = jsPsych.getDisplayElement();
  const table = content.querySelector(".card");
  const excess = content.offsetHeight - innerHeight;
  if (excess <= 0) return;
  table.style.zoom = Math.max(LEAST_ZOOM, 1 - excess / table.offsetHeight);
  content.scrollIntoView({ block: "end" });
}

function directions({ directions, card }) {
  if (directions === "hidden") {
    return html`You will have to find out which features go with higher ${CRITERION}s.`;
  }
  const colours = html`Features that raise the ${CRITERION} are <span class="favourable">green</span>,
    and those that lower it are <span class="unfavourable">red</span>. `;
  const bars = `A longer bar goes with a higher ${CRITERION}.`;
  const worded = card.filter((line) => line.words).length;
  return html`${worded ? colours : ""}${worded < card.length ? bars : ""}`;
}

function feedback(run, row) {
  const estimate = run.answers.at(-1).response;
  const figures = {
    "Your estimate": estimate,
    "Correct value": row.criterion,
    "Off by": Number(Math.abs(estimate - row.criterion).toPrecision(9)),
    "Points earned": points(run, row, estimate),
  };
  const cells = Object.entries(figures).map(
    ([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`,
  );
  return html`${card(run, row)}<dl class="below">${cells}</dl>`;
}

const task = {
  instructions(run, row) {
    if (row.phase === "test") {
      const body = html`<p>Keep making your estimates as before. From now on you will not see the
        correct values.</p><p>You still earn points, and will see them at the end.</p>`;
      return [buttonScreen(prose("Second part", body))];
    }
    const { break_even, error_cap } = settings.payoff[run.assignment.condition];
    const body = html`<p class="story">${settings.instructions ?? STORY}</p>
      <p>${directions(run.assignment)}</p>
      <p>Type your estimate, from ${settings.lowest} to ${settings.highest}, and press
        <kbd>Enter</kbd>. You will then see the correct value. At first you will have to guess.</p>
      <p>An exact estimate earns 100 points. The further off you are, the fewer you earn.
        ${error_cap > break_even ? "Large errors cost points." : ""}</p>`;
    return [buttonScreen(prose(settings.title, body))];
  },

  pause: () => [],

  trial(run, row) {
    const ask = fieldScreen(() => card(run, row), [ESTIMATE], "Submit", {
      on_load: fitToWindow,
      on_finish: ({ response, rt }) => run.answer(readings(response.estimate)[0], rt),
    });
    const tell = buttonScreen(() => feedback(run, row), ["Next"], {
      on_load: fitToWindow,
      enable_button_after: Math.max(DOUBLE_PRESS, settings.feedback_time),
    });
    return row.show_feedback ? [ask, tell] : [ask];
  },

  closing(run) {
    if (run.assignment.directions === "shown" || run.state.higher) return [];
    const bar = ["A short bar", "A long bar"];
    const lines = run.assignment.card.map(({ name, words = bar }, place) => {
      // In alphabetical order, which says nothing about the right answer.
      const choices = [...words].sort().map(
        (word) => html`<td><label><input type="radio" name="${place}" required
          value="${words.indexOf(word)}"> ${word}</label></td>`,
      );
      return html`<tr><th>${name}</th>${choices}</tr>`;
    });
    const content = html`<h1>One last question</h1>
      <p>In each row, which feature went with higher ${CRITERION}s?</p>
      <table class="card choices">${lines}</table>`;
    const on_finish = ({ response }) => run.save({ higher: response });
    return [formScreen(content, "Submit", { on_finish })];
  },

  results(run, row, { response }) {
    const higher = run.assignment.card
      .map(({ cue }, place) => [`higher_${cue}`, run.state.higher?.[place]])
      .sort();
    return { response, points: points(run, row, response), ...Object.fromEntries(higher) };
  },

  summary(run) {
    const [training, test] = [total(run, "training"), total(run, "test")];
    const tested = run.trials.at(-1).phase === "test";
    const parts = tested ? `: ${training} in the first part and ${test} in the second` : "";
    return html`<p>You earned <b>${training + test} points</b>${parts}.</p>`;
  },
};
