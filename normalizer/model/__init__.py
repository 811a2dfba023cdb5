"""The TorchScript module and the types that its stages share."""
