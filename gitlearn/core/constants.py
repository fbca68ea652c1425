"""Constants of a rule that a prompt's hook needs. `model` takes too long to import for them."""

# Strongest first, each with the confidence that it has unless told otherwise.
SOURCES = {"manual": 1.0, "approval": 0.95, "auto": 0.8}

COLLECTION = ".gitlearn/learnings/"
# Stands for the folder of a person's own rules. No path in git starts with a slash.
PERSONAL = "/personal/"
