"""One module a suite, each with `run(setup)`, which yields rows."""
