"""Where the daemon's own audio comes from: microphones, files and standard input."""
