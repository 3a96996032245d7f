"""Audio devices, sessions, recording, file jobs and the command line. No widgets."""

PROGRAM = "evolve-aec"
VERSION = "0.2.0"
