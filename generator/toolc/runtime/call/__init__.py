"""One call's state: its context, its secrets, its gate and the outside world."""
