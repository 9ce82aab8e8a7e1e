// The experimenter's list of the sessions that this browser holds.
//
// It is part of the participants' page because Firefox gives each file on disk a storage of its own.
"use strict";

const EXPERIMENTER = `#experimenter=${settings.export}`;

function sessionRow(state) {
  const count = state.answers.length;
  const progress = state.finished ? "finished" : `stopped, trials done: ${count}`;
  const pilot = state.export === settings.export ? "" : ", in another export";
  return html`<tr>
    <td>${participantId(state)}</td><td>${state.session}</td>
    <td>${dateAndTime(state.time)}</td><td>${progress}${pilot}</td>
    <td>${count ? actionButton("Download", "download", state.id) : ""}</td>
    <td>${actionButton("Delete", "remove", state.id)}</td>
  </tr>`;
}

function showSessions() {
  const states = store.latestFirst();
  const table = html`<table class="sessions">
    <tr><th>Participant</th><th>Session</th><th>Last active</th><th colspan="3">State</th></tr>
    ${states.map(sessionRow)}</table>`;
  const content = html`<h1>${settings.title}: sessions in this browser</h1>
    ${states.length ? table : html`<p>This browser holds no session of this task.</p>`}
    <p>${actionButton("Start a participant", "startOver")}</p>`;
  showPage(content, {
    startOver,
    download: async (id) => (await Run.open(store.get(id))).download(),
    remove(id) {
      const state = store.get(id);
      const which = `session ${state.session} of participant ${participantId(state)}`;
      if (confirm(`Delete ${which} from this browser? This cannot be undone.`)) store.remove(id);
      showSessions();
    },
  });
}
