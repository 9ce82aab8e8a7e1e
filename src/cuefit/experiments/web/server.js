// Running on JATOS, which serves a study from /publix/, and its own library from beside the page.
"use strict";

const server = {
  present: location.protocol !== "file:" && location.pathname.includes("/publix/"),

  async connect() {
    await loadScript("jatos.js");
    await new Promise((resolve) => jatos.onLoad(resolve));
  },

  // JATOS refuses to open a "single" link again, unless the study allows a preview.
  get linkWorksOnce() {
    if (!this.present) return false;
    return jatos.workerType?.endsWith("Single") && !jatos.studyProperties.allowPreview;
  },

  // JATOS refuses a write that is based on an old count, so a batch never gives a number twice.
  async nextParticipant() {
    for (let attempt = 0; attempt < 10; attempt++) {
      const number = (jatos.batchSession.get("participants") ?? 0) + 1;
      try {
        await jatos.batchSession.set("participants", number);
        return number;
      } catch {
        await new Promise((resolve) => setTimeout(resolve, 100 + 400 * Math.random()));
      }
    }
    throw new Problem("The server could not give out a participant number.");
  },

  // The server keeps the run's state too, so that it can go on in a browser that has never seen it.
  keep(state) {
    return jatos.setStudySessionData({ ...jatos.studySessionData, [settings.export]: state });
  },

  // The run that was begun under this link, from the server or the browser, whichever got further.
  kept() {
    const remote = this.present ? jatos.studySessionData?.[settings.export] : null;
    const local = remote && store.get(remote.id);
    return local?.saves > remote?.saves ? local : remote;
  },

  async send(run) {
    await this.keep(run.state);
    if (run.answers.length) await jatos.submitResultData(run.csv);
  },

  // Each backup replaces the last with all trials so far, so a failed one is made up for.
  // One is sent at a time, so that they do not pile up on a slow connection.
  backUp(run) {
    this.queued ??= Promise.resolve(this.sending).then(() => {
      this.queued = null;
      this.sending = this.send(run).catch(console.warn);
    });
  },

  // A reload starts a new result with a folder of its own, where a second upload would be a copy.
  // The server is asked first, since a reload may come between an upload and its receipt.
  async upload(run) {
    const arrived = await jatos.downloadResultFile(run.fileName).then(
      () => true,
      () => false,
    );
    if (!arrived) await jatos.uploadResultFile(run.csv, run.fileName);
  },

  async deliver(run) {
    if (!run.state.delivered) {
      await this.send(run);
      await this.upload(run);
      run.save({ delivered: true });
    }
    await this.keep(run.state);
    store.put({ ...run.state, answers: [] }); // the browser may be a shared one
  },
};
