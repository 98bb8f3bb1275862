"""What all suites share: running, checking, timing and reporting."""
