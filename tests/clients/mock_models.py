"""Stand-ins for three models' APIs. Each makes the tool calls of a script, one a turn."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

END_OF_TURN = (None, None)  # a step in which the model says that it has finished


class MockModel:
    """A step is a tool's name and its arguments. `told` gathers what came back for each."""

    def __init__(self, steps):
        self._waiting = [(f"step{number}", *step) for number, step in enumerate(steps)]
        self.requests = []

    def listen(self):
        """Returns its address, which is on loopback."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.model = self
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return "http://{}:{}".format(*server.server_address)

    def next_call(self):
        call = self._waiting.pop(0) if self._waiting else None
        return call if call and call[1] else None

    def told(self):
        """What was new in each request that asked for a turn: the opening, then one for a step."""
        seen, news = set(), []
        for request in filter(self.asks_for_a_turn, self.requests):
            texts = list(_texts_in(request["body"]))
            news.append("\n".join(text for place, text in texts if (place, text) not in seen))
            seen.update(texts)
        return news


def _texts_in(value, place=""):
    """With their places, so that a text which is said a second time is new again."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            is_turn = re.fullmatch(r"/(messages|input|contents)", place)
            yield from _texts_in(entry, f"{place}/{index}" if is_turn else place)
    elif isinstance(value, dict) and not _is_the_models_own(value):
        for key, entry in value.items():
            yield from _texts_in(entry, place or f"/{key}")


def _is_the_models_own(part):
    calls = ("function_call", "custom_tool_call")
    return part.get("role") in ("assistant", "model") or part.get("type") in calls


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = {"path": self.path, "body": body}
        model.requests.append(request)
        call = model.next_call() if model.asks_for_a_turn(request) else None
        answer = model.answer(request, call)
        self.send_response(200)
        if isinstance(answer, dict):
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())
            return
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in answer:
            if name := event.get("type"):
                self.wfile.write(f"event: {name}\n".encode())
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format, *args):
        """Says nothing."""


class Messages(MockModel):
    def asks_for_a_turn(self, request):
        return "count_tokens" not in request["path"] and bool(request["body"].get("tools"))

    def answer(self, request, call):
        if "count_tokens" in request["path"]:
            return {"input_tokens": 1}
        if call:
            call_id, tool, arguments = call
            opening = {"type": "tool_use", "id": call_id, "name": tool, "input": {}}
            content = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            opening = {"type": "text", "text": ""}
            content = {"type": "text_delta", "text": "Finished."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"reply{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": request["body"]["model"],
            "content": [],
            "usage": usage,
        }
        ending = {"stop_reason": "tool_use" if call else "end_turn"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": opening},
            {"type": "content_block_delta", "index": 0, "delta": content},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses(MockModel):
    def asks_for_a_turn(self, request):
        return bool(request["body"].get("tools"))

    def answer(self, request, call):
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return [
            {"type": "response.created", "response": {"id": "reply"}},
            {"type": "response.output_item.done", "item": self._item(call)},
            {"type": "response.completed", "response": {"id": "reply", "usage": usage}},
        ]

    def _item(self, call):
        if call is None:
            content = [{"type": "output_text", "text": "Finished."}]
            return {"type": "message", "role": "assistant", "content": content}
        call_id, tool, arguments = call
        namespace, _, name = tool.rpartition(".")
        item = {"call_id": call_id, "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(arguments, str):
            return item | {"type": "custom_tool_call", "input": arguments}
        return item | {"type": "function_call", "arguments": json.dumps(arguments)}


class GenerateContent(MockModel):
    def asks_for_a_turn(self, request):
        return "streamGenerateContent" in request["path"]

    def answer(self, request, call):
        if "countTokens" in request["path"]:
            return {"totalTokens": 1}
        part = {"text": "Finished."}
        if call:
            part = {"functionCall": dict(zip(("id", "name", "args"), call, strict=True))}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        reply = {"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}
        return [reply] if self.asks_for_a_turn(request) else reply
