"""Prints a view with Polars.

    SLUICE_TOKEN=... python read_view.py by_region

With an S3 store, Polars takes its keys from the usual AWS_* variables.
"""

import json
import os
import sys
import urllib.request

import polars as pl

server = os.environ.get("SLUICE_URL", "http://127.0.0.1:8470")
request = urllib.request.Request(
    f"{server}/v1/tables/{sys.argv[1]}",
    headers={"Authorization": "Bearer " + os.environ["SLUICE_TOKEN"]},
)
with urllib.request.urlopen(request) as answer:
    location = json.load(answer)["location"]

# The location lasts as long as the view, and reading it takes no server.
print(pl.read_delta(location).write_csv(), end="")
