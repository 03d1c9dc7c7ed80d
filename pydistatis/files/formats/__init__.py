"""From bytes to cells or arrays. Nothing here knows what a row or a column means."""
