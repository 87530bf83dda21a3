samples = [{"codes": [1], "score": 0.1}] * 2500
