"""What journeys add to Fleet and change there. Each test leases its own."""

from urllib.parse import quote

import scenario
from fleet.model import Alert, Answer, Source
from trivet import Api, Pool, Slot


class Posted(Pool):
    """Things of one `model`, made by posting `body(name)` to `path`."""

    def __init__(self, api: Api):
        self.api = api

    def create(self, name, stamp):
        answer = self.api.post(self.path, json=self.body(name) | {"stamp": stamp})
        return None if answer.status_code == 409 else self.slot(name, answer)

    def find(self, name):
        answer = self.api.get(f"{self.path}/named/{quote(self.body(name)['name'], safe='')}")
        return None if answer.status_code == 404 else self.slot(name, answer)

    def delete(self, slot):
        self.api.delete(f"{self.path}/{quote(slot.value.key, safe='')}").raise_for_status()

    def diagnose(self, slot):
        return repr(self.find(slot.name))

    def slot(self, name, answer):
        item = Answer[self.model].model_validate(answer.raise_for_status().json()).item
        return Slot(name, item.id, item.stamp, item)


class Alerts(Posted):
    path, model, body = "/api/alerts", Alert, staticmethod(scenario.new_alert)


class MalformedTraces(Posted):
    path, model, body = "/api/sources", Source, staticmethod(scenario.malformed_traces)


class AwkwardServices(Posted):
    path, model, body = "/api/sources", Source, staticmethod(scenario.awkward_service)


class UnknownDependencies(Posted):
    path, model, body = "/api/sources", Source, staticmethod(scenario.unknown_dependency)
