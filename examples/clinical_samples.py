"""Synthetic patient visits: a varying number of notes and lab times, and a tensor of lab values."""

import random

import torch

PHRASES = ["no acute distress", "follow up in two weeks", "afebrile", "reports mild dyspnea", "labs reviewed"]


def samples():
    chance = random.Random(0)
    for visit in range(12):
        labs = chance.randint(1, 4)
        yield {
            "visit": f"visit-{visit}",
            "notes": chance.sample(PHRASES, chance.randint(1, 3)),
            "lab_hours": sorted(round(chance.uniform(0, 48), 2) for _ in range(labs)),
            "discharged_to": chance.choice(["home", "rehab", None]),
            "lab_values": torch.tensor([[chance.random() for _ in range(3)] for _ in range(labs)]),
        }
