"""Dictionaries, strings, method calls and sorting, for the Python interpreter."""

import json
import sys


class Account:
    def __init__(self, name):
        self.name, self.entries = name, []

    def add(self, amount):
        self.entries.append({"amount": amount, "note": f"{self.name}-{amount:x}"})

    def balance(self):
        return sum(entry["amount"] for entry in self.entries)


total = 0
for number in range(int(sys.argv[1])):
    accounts = {name: Account(name) for name in map(str, range(50))}
    for step in range(2000):
        accounts[str(step * 7919 % 50)].add(step + number)
    ranked = sorted(accounts.values(), key=Account.balance)
    total += len(json.loads(json.dumps(ranked[0].entries))) + ranked[-1].balance() % 7
print(total)
