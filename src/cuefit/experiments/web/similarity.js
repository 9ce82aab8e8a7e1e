// Rate the similarity of every pair of stimuli from 1 to 9 (Nosofsky & Stanton, 2005).
"use strict";

const SCALE = ["1", "2", "3", "4", "5", "6", "7", "8", "9"];

document.addEventListener("keydown", ({ key }) => {
  document.querySelector(`.rating [data-choice="${SCALE.indexOf(key)}"]`)?.click();
});

function readyScreen(heading, body) {
  return buttonScreen(prose(heading, body), ["Continue"], { post_trial_gap: settings.gap });
}

const task = {
  instructions() {
    const story = `You will see two ${settings.noun}s at a time. Rate how similar they look.`;
    const body = html`<p class="story">${settings.instructions ?? story}</p>
      <p>Click a number or press its key, from <kbd>1</kbd> for the least similar to <kbd>9</kbd>
        for the most similar.</p>
      <p>There are no right or wrong answers. Please use the whole range of the scale.</p>`;
    return [readyScreen(settings.title, body)];
  },

  pause(run, { block }) {
    const body = html`<p>You have finished block ${block} of ${settings.blocks}.</p>`;
    return [readyScreen("Take a short break", body)];
  },

  trial(run, row) {
    const pair = () => html`${progress(run, row)}
      <div class="pair">${picture(row, "first_")}${picture(row, "second_")}</div>
      <p>How similar are these two ${settings.noun}s?</p>`;
    return [
      choiceScreen(pair, SCALE, {
        css_classes: "rating",
        prompt: '<p class="anchors"><span>least similar</span><span>most similar</span></p>',
        enable_button_after: Math.max(0, DOUBLE_PRESS - settings.gap),
        on_finish: ({ response, rt }) => run.answer(response + 1, rt),
        post_trial_gap: settings.gap,
      }),
    ];
  },

  closing: () => [],

  results: (run, row, { response }) => ({ rating: response }),

  summary: () => "",
};
