// Keep every answer in the browser as it is given, and hand the data over as CSV.
"use strict";

// A fault that the person at the screen can be told about.
class Problem extends Error {}

function loadScript(address) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address });
    script.onload = resolve;
    script.onerror = () => reject(new Problem(`The file ${address} could not be loaded.`));
    document.head.append(script);
  });
}

// The state of each run, under its identifier. The fingerprint covers every trial list, so answers
// are never joined to other trials.
const store = {
  prefix: `cuefit/${settings.fingerprint}/`,

  get: (id) => JSON.parse(localStorage.getItem(store.prefix + id)),
  put: (state) => localStorage.setItem(store.prefix + state.id, JSON.stringify(state)),
  remove: (id) => localStorage.removeItem(store.prefix + id),

  latestFirst: () =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(store.prefix))
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .sort((a, b) => b.time - a.time),
};

function csvCell(value) {
  let text = String(value ?? "");
  // A spreadsheet would run such text as a formula.
  const harmless = /^[+-]?\d*\.?\d*(e[+-]?\d+)?$/i.test(text);
  if (/^(\s*[=+\-@]|['\t\r])/.test(text) && !harmless) text = `'${text}`;
  return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// Numbers start again on each computer and in each batch, so a person is a number and a code.
function participantId({ participant, code }) {
  return `${String(participant).padStart(3, "0")}-${code}`;
}

// One session of one person. All that must outlast a reload is in its `state`.
class Run {
  static async open(state) {
    const list = ((state.participant - 1) % settings.participants) + 1;
    await loadScript(`lists/${list}-${state.session}.js`);
    return new Run(state, list, window.trialList);
  }

  constructor(state, list, { assignment, columns, displays, blocks }) {
    Object.assign(this, { state, assignment, resumed: state.answers.length > 0 });
    const display = (row) => Object.fromEntries(columns.map((name, i) => [name, displays[row][i]]));
    this.trials = blocks
      .flatMap(([shared, rows]) => rows.map((row) => ({ ...shared, ...display(row) })))
      .map((trial, i) => ({
        list_number: list,
        session: state.session,
        trial_number: i + 1,
        ...trial,
      }));
  }

  get answers() {
    return this.state.answers.map(([response, rt, resumed]) => ({ response, rt, resumed }));
  }

  answer(response, rt) {
    this.save({ answers: [...this.state.answers, [response, rt, Number(this.resumed)]] });
    this.resumed = false;
  }

  // Only a change counts as a save, so a tab that is merely opened does not disturb another.
  save(changes) {
    if (store.get(this.state.id)?.saves > this.state.saves) {
      throw new Problem("This session has been continued in another tab. Please use that one.");
    }
    Object.assign(this.state, changes, { saves: this.state.saves + 1, time: Date.now() });
    store.put(this.state);
    this.onSave?.();
  }

  get fileName() {
    const { session, finished } = this.state;
    const ending = finished ? "" : "-unfinished";
    return `participant-${participantId(this.state)}-session-${session}${ending}.csv`;
  }

  get csv() {
    const rows = this.answers.map((answer, i) => ({
      participant: participantId(this.state),
      participant_number: this.state.participant,
      run: this.state.id,
      ...this.trials[i],
      ...task.results(this, this.trials[i], answer),
      rt: answer.rt,
      resumed: answer.resumed,
    }));
    const lines = [Object.keys(rows[0]), ...rows.map(Object.values)];
    return lines.map((line) => `${line.map(csvCell).join(",")}\n`).join("");
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.csv], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: this.fileName }).click();
  }
}
