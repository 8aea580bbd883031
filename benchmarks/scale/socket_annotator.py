"""Labels without a browser, by asking the server over Streamlit's socket all that the labelling page would."""

import json
import time
from contextlib import suppress
from typing import Any
from uuid import uuid4

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

_RESEND_SECONDS = 2


class SocketAnnotator:
    """It follows pages/scripts/labelling/state.js: one request at a time, each with all that is unacknowledged."""

    def __init__(self, port: int, cookie: str) -> None:
        address = f"ws://127.0.0.1:{port}/_stcore/stream"
        self.socket = connect(
            address, additional_headers={"Cookie": cookie}, max_size=None, proxy=None, ping_interval=None
        )
        self.presses: list[dict[str, Any]] = []  # as `LabellingPage.presses`
        self.outbox: dict[str, tuple[dict, dict]] = {}
        self.texts: dict[int, str] = {}
        self.polls: dict[str, list[float]] = {}  # for each fragment that reruns by itself: when next, and how often
        self.answer: dict[str, Any] = {}
        self.state = self.widget = self.fragment = self.page = self.asked = ""
        self.sent_at = 0.0
        self._rerun()
        while not self.texts:
            self._listen(time.perf_counter() + 0.1)

    def work(self, first: float, count: int) -> None:
        """Presses a key a second from that moment on, and then waits until all are saved."""
        for at in range(count):
            self._listen(first + at)
            self._press("12"[at % 2], first + at)
        while self.outbox:
            self._listen(time.perf_counter() + 0.1)
        self.socket.close()

    def _press(self, key: str, moment: float) -> None:
        done = {press["item"] for press in self.presses}
        item = next((id for id in self.answer["upcoming"] if id not in done and id in self.texts), 0)
        self.presses.append(press := {"key": key, "item": item, "text": self.texts.get(item), "at": moment})
        if item:
            [intent] = [one["name"] for one in self.answer["intents"] if one["digit"] == int(key)]
            action = {"kind": "label", "item": item, "turn": item, "text": intent, "event": (event := uuid4().hex)}
            self.outbox[event] = (self.answer["stamp"] | action, press)
            if not self.asked:
                self._ask()

    def _ask(self) -> None:
        self.asked, self.sent_at = uuid4().hex, time.perf_counter()
        request = {"labelling": self.answer["labelling"], "serial": self.asked, "run": self.answer["run"]}
        request |= {
            "fresh": False,
            "exhausted": False,
            "have": [id for id in self.answer["upcoming"] if id in self.texts],
        }
        self.state = json.dumps({"request": request | {"actions": [action for action, _ in self.outbox.values()]}})
        self._rerun(self.fragment)

    def _rerun(self, fragment: str = "", *, polling: bool = False) -> None:
        message = BackMsg()
        asked = message.rerun_script
        asked.page_name, asked.page_script_hash, asked.query_string = "label", self.page, "dataset=default"
        asked.fragment_id, asked.is_auto_rerun = fragment, polling
        if self.state:
            asked.widget_states.widgets.add(id=self.widget, json_value=self.state)
        self.socket.send(message.SerializeToString())

    def _listen(self, until: float) -> None:
        while (now := time.perf_counter()) < until:
            for fragment, poll in self.polls.items():
                if poll[0] <= now:
                    poll[0] = now + poll[1]
                    self._rerun(fragment, polling=True)
            if self.asked and now - self.sent_at > _RESEND_SECONDS:
                self._ask()
            with suppress(TimeoutError):
                self._read(ForwardMsg.FromString(bytes(self.socket.recv(min(until - now, 0.2), decode=False))))

    def _read(self, message: ForwardMsg) -> None:
        component = message.delta.new_element.bidi_component
        if message.HasField("navigation"):
            self.page = message.navigation.page_script_hash
            self.polls.clear()  # the whole page is running again
        elif message.HasField("auto_rerun"):
            interval = message.auto_rerun.interval
            self.polls[message.auto_rerun.fragment_id] = [time.perf_counter() + interval, interval]
        elif component.component_name == "labelling" and "trouble" not in (answer := json.loads(component.json)):
            self.answer, self.widget, self.fragment = answer, component.id, message.delta.fragment_id
            self.texts |= {turn["id"]: turn["text"] for item in answer["items"] for turn in item["turns"]}
            for event in answer["outcomes"].keys() & self.outbox.keys():
                press = self.outbox.pop(event)[1]
                press["saved"] = 1000 * (time.perf_counter() - press["at"])
            if answer["serial"] == self.asked:
                self.asked = ""
            if self.outbox and not self.asked:
                self._ask()
