// Run a participant's remaining trials, and hand in the data. `task` comes from the task's file.
"use strict";

let current;

function keepTheAddress() {
  const body = html`<p>Your link works only once. If you have to stop, bookmark <b>this page</b>:
    it lets you carry on in this browser.</p>`;
  return buttonScreen(prose("Before you start", body));
}

function timeline(run) {
  const done = run.answers.length;
  const screens = server.linkWorksOnce && !done ? [keepTheAddress()] : [];
  run.trials.forEach((row, i) => {
    if (i < done) return;
    const before = run.trials[i - 1];
    if (i === done || row.phase !== before.phase) screens.push(...task.instructions(run, row));
    else if (row.block !== before.block) screens.push(...task.pause(run, before));
    screens.push(...task.trial(run, row));
  });
  return [...screens, ...task.closing(run)];
}

async function takePart(run) {
  if (server.present) {
    run.onSave = () => server.backUp(run);
    run.onSave();
  }
  const screens = timeline(run);
  if (screens.length) await show(...screens);
  run.onSave = null;
  run.save({ finished: true });
}

function thanks(run, saved) {
  const { participant, code, session } = run.state;
  const note = html`<p>Please note this down for your next session: you are participant
    <b>${participant}</b>, and your code is <b class="code">${code}</b>.</p>`;
  const body = html`${task.summary(run)}<p>${saved}</p>${session < settings.sessions ? note : ""}`;
  return prose("Thank you", body);
}

async function finishHere(run) {
  const saved = html`Your answers have been downloaded as <b>${run.fileName}</b>.
    Please tell the experimenter that you have finished.`;
  const last = choiceScreen(thanks(run, saved), ["Download again", "Next participant"]);
  do run.download();
  while ((await show(last)) === 0);
  startOver();
}

async function finishOnServer(run) {
  showPage(prose("Saving", html`<p>Please wait.</p>`));
  try {
    await server.deliver(run);
  } catch (cause) {
    throw new Problem("Your answers could not be sent to the server.", { cause });
  }
  await show(buttonScreen(thanks(run, "Your answers have been saved."), ["Finish"]));
  jatos.endStudy();
}

// Anyone can type a number, so this screen hands out neither the answers nor the code.
function alreadyFinished({ participant, session }) {
  const body = html`<p>Participant ${participant} has finished session ${session}. If its file is
    missing, the experimenter can get it.</p>`;
  const next = actionButton("Start another session", "startOver");
  showPage(html`${prose("Already finished", body)}${next}`, { startOver });
}

function stop(error) {
  console.error(error);
  jsPsych?.pluginAPI.cancelAllKeyboardResponses();
  jsPsych?.pluginAPI.clearAllTimeouts();
  const storage = ["QuotaExceededError", "SecurityError"].includes(error.name);
  const cause = storage ? "This browser does not let the page store your answers." : error.message;
  const advice = html`<p>${cause}</p>
    <p>Reload the page to try again. If that does not help, please tell the experimenter.</p>`;
  const rescue = current?.answers.length ? actionButton("Download my answers", "download") : "";
  showPage(html`${prose("The task has stopped", advice)}${rescue}`, {
    download: () => current.download(),
  });
}

async function main() {
  if (location.hash === EXPERIMENTER) {
    history.replaceState(null, "", location.pathname); // so that a reload does not lead back here
    return showSessions();
  }
  const needed = ["initJsPsych", "jsPsychHtmlButtonResponse", "jsPsychHtmlKeyboardResponse"];
  if (![...needed, "jsPsychSurveyHtmlForm"].every((name) => name in window)) {
    throw new Problem("jsPsych could not be loaded. Please check the internet connection.");
  }
  if (server.present) await server.connect();
  const state = await identify();
  // A run that has reached the server keeps its answers only under the link that delivered it.
  const handedIn = server.present ? state.delivered && !state.answers.length : state.finished;
  if (handedIn) return alreadyFinished(state);

  const address = `?participant=${state.participant}&session=${state.session}`;
  if (!server.present) history.replaceState(null, "", address);
  current = await Run.open(state);
  if (!state.finished) await takePart(current);
  await (server.present ? finishOnServer(current) : finishHere(current));
}

main().catch(stop);
