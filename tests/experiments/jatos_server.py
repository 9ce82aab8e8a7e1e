"""A small server with the routes of JATOS 3.10 that jatos.js uses, and the layout of its export."""

import email
import json
import mimetypes
import os
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

REAL_SCRIPTS = os.environ.get("CUEFIT_JATOS")
"""JATOS's folder modules/publix/public/javascripts. Without it, a stand-in serves as jatos.js."""


@dataclass
class StudyResult:
    number: int
    query: dict
    worker: str
    preview: bool
    session: str = "{}"
    data: list = field(default_factory=list)
    """The result data of each component result. Every load of the page starts one."""
    ended: bool = False


class Jatos(ThreadingHTTPServer):
    def __init__(self, study):
        super().__init__(("127.0.0.1", 0), Routes)
        self.study, self.results, self.refused = study, [], ()
        self.participants, self.rivals = 0, 0

    def link(self, worker="GeneralMultiple", preview=False, **query):
        """Start a study result, as opening a study link does, and return its page's address."""
        self.results.append(StudyResult(len(self.results) + 1, query, worker, preview))
        return f"http://127.0.0.1:{self.server_port}/publix/run{len(self.results)}/component/start"

    def files(self):
        return sorted((self.study / "data").rglob("*.csv"))

    def batch_channel(self, socket):
        """The batch session. Each of `rivals` takes a number just before this page can."""

        def announce():
            state = {"participants": self.participants}
            socket.send(json.dumps({"data": state, "version": self.participants + 1}))

        def receive(text):
            message = json.loads(text)
            if "heartbeat" in message:
                return socket.send('{"heartbeat":"pong"}')
            self.participants, self.rivals = self.participants + self.rivals, 0
            current = message["version"] == self.participants + 1
            if current:
                self.participants = message["patches"][0]["value"]
            announce()
            action = "SESSION_ACK" if current else "SESSION_FAIL"
            return socket.send(json.dumps({"action": action, "id": message["id"]}))

        socket.on_message(receive)
        announce()

    def handle_error(self, request, address):
        """A page that reloads drops its connections."""


class Routes(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, content=b"", status=200, kind="text/html", cookie=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(content)

    def send_file(self, path, **headers):
        if not path.is_file():
            return self.reply(status=404)
        return self.reply(path.read_bytes(), kind=mimetypes.guess_type(path)[0], **headers)

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith("/publix/"):
            return self.reply(status=404)
        _, _, run, *route = self.path.partition("?")[0].split("/")
        jatos, result = self.server, self.server.results[int(run.removeprefix("run")) - 1]
        folder = jatos.study / "data/jatos_results" / f"study_result_{result.number}"
        if self.command != "GET" and set(route) & set(jatos.refused):
            return self.reply(status=400)  # which jatos.js does not retry
        match route:
            case ["component", "start"]:
                result.data.append("")
                ids = f"studyResultUuid={run}&workerType={result.worker}&urlBasePath=/"
                cookie = f"JATOS_IDS_0={ids}&componentPos=1; Path=/publix/{run}"
                return self.send_file(jatos.study / "task/index.html", cookie=cookie)
            case ["component", "initData"]:
                return self.reply(json.dumps(init_data(result)).encode(), kind="application/json")
            case ["component", "jatos.js"] if not REAL_SCRIPTS:
                return self.send_file(Path(__file__).parent / "jatos_stand_in.js")
            case ["component", "jatos.js" as name] | ["component", "jatos-publix", _, name]:
                return self.send_file(Path(REAL_SCRIPTS) / name)
            case ["component", "resultData"]:
                result.data[-1] = body.decode()
            case ["component", "files", name]:
                kind = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
                (part,) = email.message_from_bytes(kind + body).get_payload()
                files = folder / f"comp-result_{len(result.data)}" / "files"
                files.mkdir(parents=True, exist_ok=True)
                (files / name).write_bytes(part.get_payload(decode=True))
                (files.parent / "data.txt").write_text(result.data[-1])
            case ["component", *asset]:
                return self.send_file(jatos.study.joinpath("task", *asset))
            case ["files", name]:
                return self.send_file(next(folder.glob(f"*/files/{name}"), folder / "none"))
            case ["studySessionData"]:
                result.session = body.decode()
            case ["end"]:
                result.ended = True
        return self.reply()

    do_GET = do_POST = do_PUT = answer


def init_data(result):
    return {
        "studySessionData": result.session,
        "studyProperties": {"allowPreview": result.preview},
        "batchProperties": {},
        "componentList": [{"id": 1}],
        "componentProperties": {"reloadable": True},
        "urlQueryParameters": result.query,
    }
