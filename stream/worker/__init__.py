"""The topic transformer.

A record's way: `transport` fetches it at the `pace`, and `app` (the Faust agent) has `pipeline` run the
model, make a `shipment` of the outputs and wait until the brokers have confirmed them. Only then is its
offset committed. `startup` and `lifecycle` begin and end the process.
"""
