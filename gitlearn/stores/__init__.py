"""Where rules, proposals and events are kept."""
