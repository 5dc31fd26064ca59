"""A typed client of the public API.

    from railcast.client import Railcast

    fleet = Railcast().fleet("br185")
    fleet.put(timezone="Europe/Berlin")
    fleet.upload("logs", "logs.csv")
    fleet.put_failure_type("train-protection", keywords=["LZB"])
    fleet.train("train-protection")
    riskiest = fleet.predictions(limit=10)

Calls that start a job wait for it. An error of the server or a failed job raises `RailcastError`.
"""

from railcast.client.classifiers import ClassifierClient
from railcast.client.connection import Items, RailcastError
from railcast.client.fleets import FleetClient
from railcast.client.root import Railcast

__all__ = ["ClassifierClient", "FleetClient", "Items", "Railcast", "RailcastError"]
