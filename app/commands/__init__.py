"""One module a command, each with `add_arguments(parser)` and `run(args) -> int`.

A module loads no other library until it runs, so that help is instant and needs neither Qt nor PortAudio.
"""
