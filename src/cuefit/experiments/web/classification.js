// Speeded classification with feedback (Nosofsky & Stanton, 2005).
"use strict";

function categoryOf(run, key) {
  return Object.entries(run.assignment.keys).find(([, each]) => each === key)?.[0];
}

// A missed deadline counts as an error. A test item without a category has no right answer.
function winnings(row, key) {
  if (!row.correct_key) return 0;
  return key === row.correct_key ? settings.bonus : -settings.bonus;
}

function bonus(run) {
  return money(sum(run.answers.map(({ response }, i) => winnings(run.trials[i], response))));
}

function testBonus(run) {
  if (!settings.bonus) return "";
  const test = run.trials.filter((row) => row.phase === "test");
  const scored = test.filter((row) => row.correct_key);
  if (!scored.length) return `This part does not change your bonus of ${bonus(run)}.`;
  const exception = scored.length < test.length ? ", except where there is no right answer" : "";
  return `Your answers still count for your bonus${exception}. You will see it at the end.`;
}

function money(amount) {
  const digits = Math.max(2, String(settings.bonus).split(".")[1]?.length ?? 0);
  const size = Math.abs(amount).toFixed(digits);
  return `${amount < 0 && Number(size) ? "−" : ""}${settings.currency}${size}`;
}

// Fixation, stimulus and feedback share one layout, so that nothing moves between them.
function stage(centre, message = "", footer = "") {
  return html`<div class="stage">${centre}<p class="message">${message}</p></div>
    <p class="footer">${footer}</p>`;
}

function ready(run, heading, body) {
  const keys = Object.entries(run.assignment.keys)
    .sort(([, a], [, b]) => settings.keys.indexOf(a) - settings.keys.indexOf(b))
    .map(([name, key]) => html`<div><kbd>${key.toUpperCase()}</kbd>Category ${name}</div>`);
  const content = () => html`${prose(heading, body())}<div class="keys">${keys}</div>
    <p>Rest your fingers on these keys, and press the space bar when you are ready.</p>`;
  return [keyScreen(content, [" "], { post_trial_gap: settings.gap })];
}

const task = {
  instructions(run, row) {
    if (row.phase === "test") {
      return ready(run, "Second part", () => html`<p>Keep classifying as before. Some
        ${settings.noun}s may be new, and you will no longer be told whether you were right.</p>
        <p>${testBonus(run)}</p>`);
    }
    const story =
      `You will see one ${settings.noun} at a time. Decide which category it belongs to, and ` +
      "press that category's key. At first you will have to guess: the feedback will teach you.";
    const aim = settings.bonus
      ? `Each correct answer adds ${money(settings.bonus)} to your bonus, and each error takes
        ${money(settings.bonus)} away.`
      : "Answer as quickly as you can while making as few errors as possible.";
    const deadline = settings.deadline
      ? `An answer that takes longer than ${settings.deadline / 1000} s counts as an error.`
      : "";
    return ready(run, settings.title, () => html`
      <p class="story">${settings.instructions ?? story}</p><p>${aim} ${deadline}</p>
      <p>The task is difficult, and it may not be possible to be right every time.</p>`);
  },

  pause(run, { phase, block }) {
    if (phase === "test") return [];
    return ready(run, "Take a short break", () => html`
      <p>You have finished block ${block} of ${settings.blocks}.
      ${settings.bonus ? `Your bonus so far is ${bonus(run)}.` : ""}</p>`);
  },

  trial(run, row) {
    const last = () => run.answers.at(-1).response;
    const verdict = () => {
      if (!row.show_feedback) return "TOO SLOW";
      // The keys differ between participants, and are not on this screen.
      const right = `category ${row.category} (key ${row.correct_key.toUpperCase()})`;
      // The analysis takes every training trial to have taught its category.
      if (last() === null) return `TOO SLOW: ${right}`;
      if (last() === row.correct_key) return "CORRECT";
      // With two categories, the right one goes without saying.
      return settings.keys.length > 2 ? `INCORRECT: ${right}` : "INCORRECT";
    };
    // In the test, the running total would give the right answers away.
    const total = () => (settings.bonus && row.show_feedback ? `Bonus: ${bonus(run)}` : "");
    const feedback = () => stage(picture(row), verdict(), total());
    return [
      timedScreen(stage(html`<span class="fixation">+</span>`), settings.fixation),
      keyScreen(() => stage(picture(row)), settings.keys, {
        trial_duration: settings.deadline ?? null,
        on_finish: ({ response, rt }) => run.answer(response?.toLowerCase() ?? null, rt),
      }),
      {
        timeline: [timedScreen(feedback, settings.feedback_time)],
        conditional_function: () => Boolean(row.show_feedback) || last() === null,
      },
      timedScreen(stage(""), settings.gap),
    ];
  },

  closing: () => [],

  results(run, row, { response: key }) {
    const correct = row.category ? Number(key === row.correct_key) : "";
    const paid = settings.bonus ? { bonus: winnings(row, key) } : {};
    return { key, response: categoryOf(run, key), correct, ...paid };
  },

  summary: (run) => (settings.bonus ? html`<p>Your bonus is <b>${bonus(run)}</b>.</p>` : ""),
};
