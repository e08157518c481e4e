"""The part of the Hub's HTTP interface that pushing and loading a model use, on loopback."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "1" * 40


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # repository -> name -> bytes
        self.private = {}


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

    def do_POST(self):
        hub, path = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if path == "/api/repos/create":
            request = json.loads(body)
            repo = f"{request.get('organization') or 'me'}/{request['name']}"
            hub.files.setdefault(repo, {})
            hub.private.setdefault(repo, request.get("private") or request.get("visibility") == "private")
            self.reply({"url": f"{hub.url}/{repo}"})
        elif "/preupload/" in path:
            modes = {"uploadMode": "regular", "shouldIgnore": False}
            self.reply({"files": [{"path": file["path"], **modes} for file in json.loads(body)["files"]]})
        elif found := re.fullmatch(r"/api/models/(.+)/commit/main", path):
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    hub.files[found[1]][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            self.reply({"commitUrl": f"{hub.url}/{found[1]}/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.reply({}, 200 if path == "/api/validate-yaml" else 404)

    def do_GET(self):
        pattern = r"(/api/models)?/([^/]+/[^/]+)(?:/(resolve|revision|tree)/[^/]+/?(.*))?"
        found = re.fullmatch(pattern, unquote(urlsplit(self.path).path))
        if not found or found[2] not in self.server.files:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        _, repo, action, name = found.groups()
        files = self.server.files[repo]
        if action == "tree" and not name:
            return self.reply([{"type": "file", "path": each, "size": len(files[each]), "oid": ""} for each in files])
        if action in (None, "revision"):
            return self.reply({"id": repo, "sha": COMMIT, "siblings": [{"rfilename": each} for each in files]})
        if name not in files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound")
        return self.reply(files[name], ETag=f'"{hashlib.sha1(files[name]).hexdigest()}"')

    do_HEAD = do_GET
