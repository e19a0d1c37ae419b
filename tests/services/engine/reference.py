"""RegionKNN as its description reads, with dictionaries and no thought of speed."""

from itertools import combinations
from math import sqrt
from statistics import mean, median


def similarity(a, b):
    shared = a.keys() & b.keys()
    ours = [a[s] - mean(a.values()) for s in shared]
    theirs = [b[s] - mean(b.values()) for s in shared]
    norm = sqrt(sum(x * x for x in ours) * sum(y * y for y in theirs))
    if norm < 1e-12:
        return 0
    correlation = sum(x * y for x, y in zip(ours, theirs, strict=True)) / norm
    return correlation * len(shared) / len(a.keys() | b.keys())


class Reference:
    def __init__(self, users, starting_regions, settings):
        """`users` holds a {service: value} for each user; a region is a set of their indices."""
        self.users, self.settings = users, settings
        self.medians, self.thresholds = {}, {}
        for service in {service for user in users for service in user}:
            values = [user[service] for user in users if service in user]
            middle = self.medians[service] = median(values)
            self.thresholds[service] = middle + 3 * 1.4826 * median(abs(v - middle) for v in values)
        self.regions = list(starting_regions)
        while best := self._most_similar_pair():
            self.regions = [each for each in self.regions if each not in best] + [best[0] | best[1]]

    def centre(self, region):
        rows = [self.users[user] for user in region]
        services = {service for row in rows for service in row}
        return {s: median(row[s] for row in rows if s in row) for s in services}

    def sensitive_services(self, region):
        rows = [self.users[user] for user in region]
        return {s for row in rows for s, value in row.items() if value > self.thresholds[s]}

    def predict(self, user, service):
        [home] = [region for region in self.regions if user in region]
        own = self.centre(home)
        others = [self.centre(region) for region in self.regions if region != home]
        weighted = [(similarity(self.users[user], c), c) for c in others if service in c]
        weighted = sorted(weighted, key=lambda each: -each[0])[: self.settings.k]
        weighted = [(weight, centre) for weight, centre in weighted if weight > 0]
        total = sum(weight for weight, _ in weighted)
        if service in self.sensitive_services(home) or not weighted:
            return own.get(service, self.medians[service])
        if self.settings.repaired:
            at_most = lambda v: sum(w for w, c in weighted if c[service] <= v)  # noqa: E731
            middle = min(c[service] for _, c in weighted if at_most(c[service]) >= total / 2)
            return own.get(service, middle)
        if service not in own:
            return sum(w * c[service] for w, c in weighted) / total
        value = own[service] + sum(w * (c[service] - mean(c.values())) for w, c in weighted) / total
        return value if value > 0 else min(c[service] for c in [own, *others] if service in c)

    def _most_similar_pair(self):
        calm = [
            region
            for region in self.regions
            if len(self.sensitive_services(region)) / len(self.medians) <= self.settings.lam
        ]
        scored = [(similarity(*map(self.centre, pair)), pair) for pair in combinations(calm, 2)]
        score, pair = max(scored, key=lambda each: each[0], default=(0, None))
        return pair if score > self.settings.mu else None
