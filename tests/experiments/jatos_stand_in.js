// The calls of jatos.js that the task makes, over the same routes. For when the real one is absent.
window.jatos = (() => {
  async function send(method, route, body) {
    const response = await fetch(route, { method, body });
    if (!response.ok) throw new Error(`${route} gave ${response.status}`);
    return response;
  }

  const batch = { data: {}, channel: null, version: null, onReply: null };
  async function connect() {
    const given = await (await send("GET", "initData")).json();
    Object.assign(jatos, given, { studySessionData: JSON.parse(given.studySessionData) });
    jatos.workerType = document.cookie.match(/workerType=(\w+)/)[1];
    batch.channel = new WebSocket(`ws://${location.host}/publix/run/batch/open`);
    await new Promise((opened) => {
      batch.channel.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        batch.data = message.data ?? batch.data;
        batch.version = message.version ?? batch.version;
        if (message.action) batch.onReply(message.action === "SESSION_ACK");
        opened();
      };
    });
  }

  return {
    onLoad: (start) => connect().then(start),
    batchSession: {
      get: (name) => batch.data[name],
      set(name, value) {
        const patches = [{ op: "add", path: `/${name}`, value }];
        batch.channel.send(JSON.stringify({ id: 0, patches, version: batch.version }));
        return new Promise((done, fail) => (batch.onReply = (ok) => (ok ? done() : fail())));
      },
    },
    setStudySessionData(data) {
      jatos.studySessionData = data;
      return send("POST", "../studySessionData", JSON.stringify(data));
    },
    submitResultData: (data) => send("PUT", "resultData", data),
    uploadResultFile(data, name) {
      const form = new FormData();
      form.append("file", new Blob([data]), name);
      return send("POST", `files/${name}`, form);
    },
    downloadResultFile: (name) => send("GET", `../files/${name}`),
    endStudy: () => location.assign("../end"),
  };
})();
