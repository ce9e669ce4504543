"""An OpenAI-compatible model that makes the calls it is told to, and then repeats their results."""

import json


class ScriptedModel:
    """A reply function for `Server`. Each of `turns` is a list of `(tool, arguments)`."""

    def __init__(self, turns):
        self.turns = list(turns)
        self.requests = []

    def __call__(self, handler):
        body = json.loads(handler.seen.body)
        self.requests.append(body)
        calls = self.turns.pop(0) if body.get("tools") and self.turns else []
        calls = [
            (f"call_{len(self.requests)}_{n}", name, json.dumps(args))
            for n, (name, args) in enumerate(calls)
        ]
        answer = self._responses if handler.path.endswith("/responses") else self._chat
        return {"json": {"id": "r", "model": body["model"], **answer(body, calls)}}

    @property
    def offered(self):
        """The definitions in each request that had any, by name."""
        lists = [
            [tool.get("function", tool) for tool in body["tools"]]
            for body in self.requests
            if body.get("tools")
        ]
        assert all(len({tool["name"] for tool in tools}) == len(tools) for tools in lists)
        return [{tool["name"]: tool for tool in tools} for tools in lists]

    @property
    def results(self):
        """Each tool result that the model has been shown, in order."""
        found = {}
        for body in self.requests:
            for item in body.get("messages") or body["input"]:
                if isinstance(item, dict) and item.get("role") == "tool":
                    found[item["tool_call_id"]] = item["content"]
                elif isinstance(item, dict) and item.get("type") == "function_call_output":
                    found[item["call_id"]] = item["output"]
        return list(found.values())

    def _chat(self, body, calls):
        made = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": args}}
            for id, name, args in calls
        ]
        message = {
            "role": "assistant",
            **({"tool_calls": made} if made else {"content": "An answer."}),
        }
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if made else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return {"object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}

    def _responses(self, body, calls):
        output = [
            {"type": "function_call", "id": id, "call_id": id, "name": name, "arguments": args}
            for id, name, args in calls
        ]
        # Faraday plans in a first step that offers no tools, and stops only at a solution.
        text = (
            "<solution>An answer.</solution>"
            if body.get("tools")
            else "<thought>A tool will help.</thought>"
        )
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output = output or [
            {
                "type": "message",
                "id": "m",
                "role": "assistant",
                "status": "completed",
                "content": content,
            }
        ]
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return {
            "object": "response",
            "created_at": 0,
            "status": "completed",
            "output": output,
            "usage": usage,
        }
