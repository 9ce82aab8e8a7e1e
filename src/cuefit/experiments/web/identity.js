// Find out who is at the screen, without showing them anyone else's answers.
"use strict";

const HIGHEST_NUMBER = 999999;
// Without vowels, a code spells no word and no date. Their count is a prime, so the check letter
// catches every wrong letter and every swap of two.
const LETTERS = "BCDFGHJKMNPQRSTVWXZ";

function randomLetters(count) {
  const draws = crypto.getRandomValues(new Uint32Array(count));
  return Array.from(draws, (draw) => LETTERS[draw % LETTERS.length]).join("");
}

// A code is five random letters, and a sixth that follows from them and the participant's number.
function withCheckLetter(participant, letters) {
  const weighted = [...letters].map((letter, place) => (place + 1) * LETTERS.indexOf(letter));
  return letters + LETTERS[sum([participant, ...weighted]) % LETTERS.length];
}

function validCode(participant, text = "") {
  const code = text.trim().toUpperCase();
  const wellFormed = new RegExp(`^[${LETTERS}]{6}$`).test(code);
  return wellFormed && code === withCheckLetter(participant, code.slice(0, -1)) ? code : null;
}

function validNumber(most, text = "") {
  const digits = text.normalize("NFKC").trim();
  return /^\d+$/.test(digits) && digits >= 1 && digits <= most ? Number(digits) : null;
}

// Who the address says is taking part, or null if they must be asked.
function linkedTo() {
  const given = server.present
    ? jatos.urlQueryParameters
    : Object.fromEntries(new URLSearchParams(location.search));
  const participant = validNumber(HIGHEST_NUMBER, given.participant);
  const session = settings.sessions === 1 ? 1 : validNumber(settings.sessions, given.session);
  const numberedByServer = server.present && settings.sessions === 1;
  if (!session || !(participant || numberedByServer)) return null;
  return { participant, session, code: validCode(participant, given.code) };
}

async function askWho() {
  const numberField = (name, label, most) => ({
    name,
    label,
    mode: "numeric",
    fault: (text) => (validNumber(most, text) ? "" : `Type a whole number from 1 to ${most}.`),
  });
  const fields = [numberField("participant", "Participant number", HIGHEST_NUMBER)];
  if (settings.sessions > 1) fields.push(numberField("session", "Session", settings.sessions));
  const typed = await show(fieldScreen(html`<h1>${settings.title}</h1>`, fields, "Start"));
  return {
    participant: validNumber(HIGHEST_NUMBER, typed.participant),
    session: validNumber(settings.sessions, typed.session ?? "1"),
  };
}

// Neither button has the focus, so that a habitual Enter cannot claim someone else's session.
async function wasYou(state, detail = "") {
  const what = state.finished ? "finished" : "began";
  const session = settings.sessions > 1 ? `session ${state.session}` : "this task";
  const body = html`<p><b>Participant ${state.participant}</b> ${what} ${session}, and was last here
    on ${dateAndTime(state.time)}.</p><p>${detail}</p>`;
  const choices = ["That was me", "That was someone else"];
  return (await show(choiceScreen(prose("Was this you?", body), choices))) === 0;
}

async function claims(state) {
  const run = await Run.open(state);
  const next = state.finished ? null : run.trials[state.answers.length];
  return wasYou(state, next ? `The next trial is ${place(run, next)}${partName(run, next)}.` : "");
}

// A later session takes the person's code from an earlier one, so that the two are fitted together.
async function codeOf({ participant, session, code }, others) {
  if (code) return code;
  if (session === 1) return withCheckLetter(participant, randomLetters(5));
  const asked = new Set();
  for (const state of others) {
    if (state.participant !== participant || state.session >= session) continue;
    if (!asked.has(state.code) && (await wasYou(state))) return state.code;
    asked.add(state.code);
  }
  const body = html`<p>Participant ${participant}, please type the six letters that you were given
    at the end of your last session. The experimenter can look them up.</p>
    <p><a href="?">Go back</a></p>`;
  const fault = (text) =>
    validCode(participant, text) ? "" : `That is not a code of participant ${participant}.`;
  const field = { name: "code", label: "Code", mode: "text", fault };
  const typed = await show(fieldScreen(prose("Your code", body), [field], "Start"));
  return validCode(participant, typed.code);
}

async function begin(who, others) {
  const participant = who.participant ?? (await server.nextParticipant());
  const state = {
    id: randomLetters(12),
    export: settings.export,
    participant,
    code: await codeOf({ ...who, participant }, others),
    session: who.session,
    answers: [],
    saves: 0,
    time: Date.now(),
  };
  store.put(state); // fails now, not after the first answer, if nothing can be stored
  return state;
}

// The state of the run to carry on with: a stored one that the person says is theirs, or a new one.
async function identify() {
  const kept = server.kept();
  if (kept && (kept.delivered || (await claims(kept)))) return kept;

  let others = store.latestFirst().filter((state) => state.export === settings.export);
  others = others.filter((state) => state.id !== kept?.id);
  let who = linkedTo() ?? (await askWho());
  const couldBeTheirs = (state) =>
    state.session === who.session &&
    (who.participant ? state.participant === who.participant : !state.delivered);
  while (others.some(couldBeTheirs)) {
    const known = others.find(couldBeTheirs);
    // Another tab may have gone on while the question was on the screen.
    if (await claims(known)) return store.get(known.id) ?? known;
    others = others.filter((state) => state !== known && !(state.finished && couldBeTheirs(state)));
    // Outside JATOS, the address holds the number of whoever was here before.
    who = (server.present && linkedTo()) || (await askWho());
  }
  return begin(who, others);
}
