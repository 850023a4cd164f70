"""Does `authorize.mjs`'s jobs in Python: one line of JSON in, one line out when it is done."""

import json
import sys
from itertools import cycle, islice

import agentcore

with agentcore.Workspace(**json.loads(sys.argv[1])) as workspace, workspace.session() as session:
    for count, commands, _ in map(json.loads, sys.stdin):
        for command in islice(cycle(commands), count):
            assert session.authorize("Bash", {"command": command}).behavior == "allow"
        print("done", flush=True)
