"""Tells who is speaking, as they speak."""

import os

# ONNX Runtime reports usage to its maker unless it reads this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
