from_nearby = "nearby"
