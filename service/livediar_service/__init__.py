"""The daemon and the command line. Imports the library, never the reverse."""
