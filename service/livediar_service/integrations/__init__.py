"""Home Assistant: devices over MQTT, and a Wyoming proxy for its voice assistant."""
