"""Where learnings, proposals and events are kept."""
