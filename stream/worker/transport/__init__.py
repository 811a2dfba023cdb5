"""Everything that touches a private part of Faust or aiokafka, which is why both are pinned exactly."""
