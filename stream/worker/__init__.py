"""The topic transformer.

A record's way: `transport` fetches it, `app` (the Faust agent) hands its fetch to `pipeline`, which makes a
`shipment` of it and waits until the brokers have confirmed all of that, and only then is the fetch
acknowledged. `startup` and `lifecycle` begin and end the process.
"""
