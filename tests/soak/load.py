"""Agents and approvers. Each request goes to any server, and to another if that one is away."""

import random
import threading
import time
from collections import defaultdict

from signoff import Client, SignoffError

PEOPLE = {"bob": "approver", "sue": "supervisor"}
_AWAY = ("server_unreachable", "answer_lost", "store_unavailable", "rate_limited")
#: Another thread of the same person was first.
_LATE = ("already_decided", "already_voted")


def tool_of(job):
    return ("tag", "mail", "mail", "pay")[job % 4]


def is_wanted(job):
    return tool_of(job) == "tag" or job % 7 != 0


class Load:
    def __init__(self, gate, urls, jobs):
        def clients(**who):
            secret = gate.tokens.create(**who).secret
            return [Client(url, secret, reconnect_for=0.1) for url in urls]

        for person, role in PEOPLE.items():
            gate.people.add(person, {role})
        self._clients = {"agent": clients(agent="bot")} | {person: clients(person=person) for person in PEOPLE}
        self._jobs, self.stop = iter(range(jobs)), threading.Event()
        #: For each job, the action that its agent was last given, and how that ended.
        self.ends = {}
        #: For each plan's hash, who meant to approve it. It is noted before the vote is sent.
        self.ayes = defaultdict(set)

    def _ask(self, who, request):
        while not self.stop.is_set():
            try:
                return request(random.choice(self._clients[who]))
            except SignoffError as error:
                if error.code in _LATE:
                    return None
                if error.code not in _AWAY:
                    raise
                time.sleep(0.1)
        raise InterruptedError

    def agent(self):
        for job in self._jobs:

            def call(client, job=job):
                task = client.task(f"task-{job // 10}", actor="alice")
                return task.call(tool_of(job), {"job": job}, key=f"job-{job}").wait(timeout=5)

            while not (action := self._ask("agent", call)).done:
                pass
            self.ends[job] = action.id, action.state

    def approver(self, person, tools, share):
        """Each of a person's threads takes its share of their inbox."""
        while not self.stop.wait(0.2):
            for action in self._ask(person, lambda client: client.inbox()):
                if action.state == "awaiting_approval" and action.tool in tools and share(job := action.args["job"]):
                    self._decide(person, action, job)

    def _decide(self, person, action, job):
        if is_wanted(job):
            self.ayes[action.plan_hash].add(person)
            self._ask(person, lambda client: client.approve(action.id, plan_hash=action.plan_hash))
        elif person == "bob":
            self._ask(person, lambda client: client.reject(action.id, reason="Not this one."))

    def close(self):
        for client in (client for clients in self._clients.values() for client in clients):
            client.close()
