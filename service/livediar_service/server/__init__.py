"""The one port: websockets, HTTP, and the guards in front of them."""
