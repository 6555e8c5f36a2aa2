"""What each file went through and which words it held. Derived from the history, and rebuilt at will."""
