"""The part of the Hub's HTTP interface that pushing and loading use, on loopback."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

COMMIT = "1" * 40
TOKEN = "hf_made_up_for_the_mock"
USER = "me"

_ROUTE = re.compile(
    r"(?:/api)?/(?:models/)?(?P<repo>(?:datasets/|spaces/)?[^/]+/[^/]+)"
    r"(?:/(?P<action>[^/]+)/(?P<revision>[^/]+)/?(?P<name>.*))?"
)


class MockHub(ThreadingHTTPServer):
    """Serves inside a `with` block. Repositories are named as in their URLs: me/a, datasets/me/b, spaces/me/c."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # repository -> name -> bytes
        self.private = {}
        self.card_errors = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def run(self, home, code, *words):
        """Run Python code in a process that knows only this Hub. The libraries read its address once, at import."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": TOKEN,
            "HF_HOME": str(home),
            "HF_HUB_DISABLE_XET": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",  # or `datasets` and `evaluate` report each load to another host
        }
        command = [sys.executable, "-c", code, *map(str, words)]
        done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, input="")
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), "X_Repo_Commit": COMMIT, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = _ROUTE.fullmatch(path)
        needs_token = self.command == "POST" or (route and hub.private.get(route["repo"]))
        if needs_token and self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply({}, 401)
        elif path == "/api/repos/create":
            self.create(json.loads(body))
        elif path == "/api/validate-yaml":
            self.reply({"errors": [{"message": each} for each in hub.card_errors]}, 400 if hub.card_errors else 200)
        elif not route or route["repo"] not in hub.files:
            self.reply({}, 404, X_Error_Code="RepoNotFound")
        elif route["revision"] not in (None, "main", COMMIT):
            self.reply({}, 404, X_Error_Code="RevisionNotFound")
        else:
            self.serve(route["repo"], route["action"], route["name"], body)

    do_HEAD = do_POST = do_GET

    def create(self, request):
        hub, kind = self.server, request.get("type", "model")
        if request["organization"] not in (None, USER):
            return self.reply({}, 403)
        repo = f"{'' if kind == 'model' else f'{kind}s/'}{USER}/{request['name']}"
        status = 409 if repo in hub.files else 200
        hub.files.setdefault(repo, {})
        hub.private.setdefault(repo, request.get("visibility") == "private")
        return self.reply({"url": f"{hub.url}/{repo}"}, status)

    def serve(self, repo, action, name, body):
        files = self.server.files[repo]
        entries = _entries(files)
        match action:
            case None | "revision":
                siblings = [{"rfilename": each} for each in files]
                self.reply({"id": "/".join(repo.split("/")[-2:]), "sha": COMMIT, "siblings": siblings})
            case "preupload":
                modes = {"uploadMode": "regular", "shouldIgnore": False}
                self.reply({"files": [{"path": file["path"], **modes} for file in json.loads(body)["files"]]})
            case "commit":
                for line in map(json.loads, body.splitlines()):
                    if line["key"] == "file":
                        files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                    elif line["key"] == "deletedFile":
                        del files[line["value"]["path"]]
                self.reply({"commitUrl": f"{self.server.url}/{repo}/commit/{COMMIT}", "commitOid": COMMIT})
            case "paths-info":
                self.reply([entries[path] for path in parse_qs(body.decode())["paths"] if path in entries])
            case "tree" if not name or (name in entries and name not in files):
                recursive = "recursive=true" in self.path.lower()
                below = {path: path.rpartition("/")[0] for path in entries if path.startswith(name and f"{name}/")}
                self.reply([entries[path] for path, folder in below.items() if recursive or folder == name])
            case "resolve" if name in files:
                self.reply(files[name], ETag=f'"{entries[name]["oid"]}"')
            case _:
                self.reply({}, 404, X_Error_Code="EntryNotFound")


def _entries(files):
    """The files and their folders, as the Hub lists them."""
    folders = {path.rpartition("/")[0] for path in files} - {""}
    return {path: {"type": "directory", "path": path, "oid": ""} for path in folders} | {
        path: {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
        for path, content in files.items()
    }
