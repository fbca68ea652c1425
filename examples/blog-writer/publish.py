"""The blog's publishing tool, with a requirement that the agent's instructions do not mention."""

import argparse

parser = argparse.ArgumentParser()
parser.add_argument("draft")
parser.add_argument("--section", required=True)
arguments = parser.parse_args()
print(f"Published {arguments.draft} under {arguments.section}.")
