"""From cells, a data frame or an array to tables; `choice.interpret` is the way in."""
