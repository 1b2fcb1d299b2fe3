"""A real mosquitto of the test's own, and a subscriber that sees all of its topics."""

import json
import uuid

import paho.mqtt.client as paho

from daemons import PATIENCE, wait_for
from local_broker import Mosquitto


class WatchedBroker(Mosquitto):
    def __init__(self, folder):
        super().__init__(folder)
        self._watchers = []

    def stop(self):
        while self._watchers:
            self._watchers.pop().close()
        super().stop()

    def watch(self):
        self._watchers.append(Watcher(self.port))
        return self._watchers[-1]

    def retained(self):
        watcher = Watcher(self.port)
        watcher.close()
        return {topic: payload for topic, payload, retain in watcher.seen if retain}


class Watcher:
    """`seen` has each (topic, payload, retain), and `latest` each topic's last payload."""

    def __init__(self, port):
        self.seen, self.latest, self._marks = [], {}, set()
        self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self._client.on_message = self._take
        self._client.connect("127.0.0.1", port)
        self._client.subscribe("#")
        self._client.loop_start()
        self.settle()

    def _take(self, _client, _data, message):
        if message.topic == "mark":
            self._marks.add(message.payload.decode())
        else:
            self.seen.append((message.topic, message.payload.decode(), message.retain))
            self.latest[message.topic] = message.payload.decode()

    def settle(self):
        """Returns when all that the broker had taken before now has arrived."""
        self.publish("mark", mark := uuid.uuid4().hex)
        wait_for(lambda: mark in self._marks)

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(PATIENCE)

    def until(self, topic, payload):
        wait_for(lambda: self.latest.get(topic) == payload)

    def json(self, topic):
        return json.loads(self.latest.get(topic) or "{}")

    def history(self, topic):
        return [payload for name, payload, _ in self.seen if name == topic]

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
